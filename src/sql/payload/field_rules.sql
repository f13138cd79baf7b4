-- What a destination's own `fields` add to an entry in its shape: "min", "max", "min_length", "max_length",
-- "one_of", and "json_type", which narrows a type of the sender's.

CREATE OR REPLACE FUNCTION outbox_private.check_json_type(field text, value jsonb, type text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF (CASE WHEN type = 'integer' AND jsonb_typeof(value) = 'number' THEN value::numeric <> trunc(value::numeric)
           ELSE jsonb_typeof(value) <> type END) THEN
    PERFORM outbox_private.bad_input(field, 'must be ' || CASE type
      WHEN 'integer' THEN 'a whole number' WHEN 'boolean' THEN 'true or false'
      WHEN 'object' THEN 'an object' WHEN 'array' THEN 'an array' ELSE 'a ' || type END);
  END IF;
END $$;

-- For a member that has passed check_field. The length of an address field is the number of its `addresses`.
CREATE OR REPLACE FUNCTION outbox_private.check_field_rules(spec jsonb, value jsonb, addresses jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  field text := 'payload.' || (spec ->> 'name');
  unit text := CASE WHEN addresses IS NOT NULL THEN 'addresses' WHEN jsonb_typeof(value) = 'array' THEN 'entries'
                    ELSE 'characters' END;
  size integer := CASE unit WHEN 'characters' THEN length(value #>> '{}')
                            ELSE jsonb_array_length(coalesce(addresses, value)) END;
  problem text;
BEGIN
  IF spec ? 'json_type' THEN
    PERFORM outbox_private.check_json_type(field, value, spec ->> 'json_type');
  END IF;
  problem := CASE
    WHEN value < spec -> 'min' THEN format('must be at least %s', spec -> 'min')
    WHEN value > spec -> 'max' THEN format('must be at most %s', spec -> 'max')
    WHEN size < (spec -> 'min_length')::integer
      THEN format('has %s %s, and needs at least %s', size, unit, spec -> 'min_length')
    WHEN size > (spec -> 'max_length')::integer
      THEN format('has %s %s, and the limit is %s', size, unit, spec -> 'max_length')
    WHEN NOT spec -> 'one_of' @> jsonb_build_array(value) THEN format('must be one of %s', spec -> 'one_of') END;
  IF problem IS NOT NULL THEN
    PERFORM outbox_private.bad_input(field, problem);
  END IF;
END $$;
