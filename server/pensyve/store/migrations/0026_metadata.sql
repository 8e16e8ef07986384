-- A flat JSON object, with each pair on a line of its own.
ALTER TABLE memories ADD COLUMN metadata TEXT;

-- When a lesson was last stated again. From then on it counts as the newest.
ALTER TABLE memories ADD COLUMN restated_at TIMESTAMPTZ;
CREATE INDEX memories_restated ON memories (namespace, restated_at) WHERE restated_at IS NOT NULL;
