"""JSON that keeps every digit, and refuses what it would otherwise have to alter."""

import json
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from ._errors import BadInput


def dumps(members: Mapping[str, object]) -> str:
    """Writes a call's arguments. An error names the place, such as payload.lines[2].price."""
    try:
        return _write(members, "")
    except RecursionError:
        raise BadInput("an argument contains itself, or is nested too deeply") from None


def loads(text: str | bytes, parse_float: Callable[[str], object] = Decimal) -> Any:
    # Integers go through Decimal both ways, since int() and str() refuse more than 4,300 digits.
    return json.loads(text, parse_float=parse_float, parse_int=lambda digits: int(Decimal(digits)))


def checked_text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{place} must be a string, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise BadInput(f"{place} holds half of a surrogate pair, which isn't Unicode text") from None
    return value


def _write(value: object, place: str) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str):
        return json.dumps(checked_text(value, place), ensure_ascii=False)
    if isinstance(value, (int, float, Decimal)):
        number = Decimal(value)
        if not number.is_finite():
            raise BadInput(f"{place} is {number}, which JSON can't hold")
        return json.dumps(value) if isinstance(value, float) else str(number)
    if isinstance(value, date):
        if isinstance(value, datetime) and value.utcoffset() is None:
            raise BadInput(f"{place} is a datetime with no time zone: give it a tzinfo")
        return json.dumps(value.isoformat())
    if isinstance(value, Mapping):
        return "{" + ",".join(_write_member(name, item, place) for name, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(_write(item, f"{place}[{index}]") for index, item in enumerate(value)) + "]"
    raise BadInput(f"{place} is of the type {type(value).__name__}, which JSON can't hold")


def _write_member(name: object, value: object, place: str) -> str:
    text = checked_text(name, f"a name in {place}")
    return json.dumps(text, ensure_ascii=False) + ":" + _write(value, f"{place}.{text}" if place else text)
