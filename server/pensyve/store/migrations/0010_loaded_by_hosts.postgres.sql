-- A JSON list of the hosts' names. The old column stays as it was, since release 1.0.0 may still read this store.
ALTER TABLE memories ADD COLUMN loaded_by_hosts TEXT;
-- Forced row-level security would hide every row from this update, even as the owner.
ALTER TABLE memories NO FORCE ROW LEVEL SECURITY;
UPDATE memories
SET loaded_by_hosts = CASE loaded_by WHEN 'both' THEN '["claude","codex"]' ELSE '["' || loaded_by || '"]' END
WHERE loaded_by IS NOT NULL;
ALTER TABLE memories FORCE ROW LEVEL SECURITY;
