-- What brought an injection up, as a JSON object. It is the user's own text, so erasure reaches it.
ALTER TABLE injections ADD COLUMN cause TEXT;
-- A JSON list of the memories that the user called not relevant there, or NULL if there are none.
ALTER TABLE injections ADD COLUMN dismissed TEXT;
CREATE INDEX injections_dismissed ON injections (namespace, seq) WHERE dismissed IS NOT NULL;
