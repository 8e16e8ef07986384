-- Gateways scan a namespace's keys in memory, and ask for those that were added since they last looked.
DROP INDEX IF EXISTS search_keys_nearest;
ALTER TABLE search_keys ADD COLUMN id BIGINT GENERATED ALWAYS AS IDENTITY;
CREATE INDEX search_keys_order ON search_keys (namespace, id);

-- Each write to the namespace draws a new one, so a replica that has the primary's has every write.
ALTER TABLE namespaces ADD COLUMN last_write UUID NOT NULL DEFAULT gen_random_uuid();

-- Most of a ranked list is turns, and this finds the lessons in it without reading their rows.
CREATE INDEX memories_lessons ON memories (namespace, seq)
WHERE NOT (memory_type = 'episodic' AND source IN ('captured', 'imported'));
