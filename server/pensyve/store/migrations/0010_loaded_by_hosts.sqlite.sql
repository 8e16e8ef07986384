-- A JSON list of the hosts' names. The old column stays as it was, since release 1.0.0 may still read this store.
ALTER TABLE memories ADD COLUMN loaded_by_hosts TEXT;
UPDATE memories
SET loaded_by_hosts = CASE loaded_by WHEN 'both' THEN '["claude","codex"]' ELSE '["' || loaded_by || '"]' END
WHERE loaded_by IS NOT NULL;
