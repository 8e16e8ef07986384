-- What a captured conversation did. The branch has its own column because a briefing chooses by it; the rest is JSON.
ALTER TABLE episodes ADD COLUMN branch TEXT;
ALTER TABLE episodes ADD COLUMN work TEXT;
-- A JSON list of the ids of its last turns.
ALTER TABLE episodes ADD COLUMN ending TEXT;
