"""An MCP server on stdio that misbehaves on demand: stand_in.py FOLDER.

It adds each line that it reads to FOLDER/input. A call's argument "do" is Python for it to run; without
one it runs FOLDER/conduct. FOLDER/METHOD, with _ for /, replaces its answer to that method in the same way.
"""
import json
import os
import sys
import time

os.chdir(sys.argv[1])
TOKEN = os.environ.get("TOKEN", "")
DEFAULTS = {
    "initialize": "result(protocolVersion='2024-11-05', capabilities={})",
    "tools/list": "result(tools=[{'name': 'act', 'inputSchema': {}}])",
    "tools/call": "say('done')",
}
kept = []


def write(data):
    sys.stdout.buffer.write(data if isinstance(data, bytes) else data.encode())
    sys.stdout.buffer.flush()


def answer(to=None, **members):
    write(json.dumps({**members, "jsonrpc": "2.0", "id": to or message["id"]}) + "\n")


def raw(members):
    write(b'{"jsonrpc":"2.0","id":%d,%s}\n' % (message["id"], members))


def result(**members):
    answer(result=members)


def say(text, to=None, **more):
    answer(to, result={"content": [{"type": "text", "text": text}], **more})


def error(code, text):
    answer(error={"code": code, "message": text})


def stall():
    time.sleep(600)


def script(name, default):
    return open(name).read() if os.path.exists(name) else default


for line in sys.stdin.buffer:
    with open("input", "ab") as record:
        record.write(line)
    message = json.loads(line)
    method = message.get("method")
    if method and "id" in message:
        default = DEFAULTS.get(method, "error(-32601, 'Method not found')")
        if method == "tools/call":
            exec(message["params"]["arguments"].get("do") or script("conduct", default))
        else:
            exec(script(method.replace("/", "_"), default))
