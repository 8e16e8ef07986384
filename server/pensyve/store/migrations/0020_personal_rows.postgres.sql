-- An entity that everyone sees has '' as its user.
ALTER TABLE entities ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
ALTER TABLE entities DROP CONSTRAINT entities_pkey, ADD PRIMARY KEY (namespace, entity_key, user_id);

-- Forced row-level security would hide every row from these updates, even as the owner.
ALTER TABLE memories NO FORCE ROW LEVEL SECURITY;
ALTER TABLE tombstones NO FORCE ROW LEVEL SECURITY;
ALTER TABLE audit NO FORCE ROW LEVEL SECURITY;
UPDATE tombstones SET user_id = (
    SELECT m.user_id FROM memories m WHERE m.namespace = tombstones.namespace AND m.id = tombstones.memory_id);
-- Nothing says whose an erased memory was, so each of its entries goes to the named key that made it.
UPDATE audit SET user_id = substr(actor, strpos(actor, ':') + 1)
WHERE actor LIKE '%:%' AND EXISTS (
    SELECT 1 FROM tombstones t WHERE t.namespace = audit.namespace AND t.memory_id = audit.subject AND t.cause = 'erased');
UPDATE memories SET unreviewed = 'pin'
WHERE review = 'pending' AND pinned AND trigger IS NULL AND replaces IS NULL AND source IN ('user', 'agent') AND EXISTS (
    SELECT 1 FROM audit a WHERE a.namespace = memories.namespace AND a.subject = memories.id AND a.action = 'pin');
ALTER TABLE memories FORCE ROW LEVEL SECURITY;
ALTER TABLE tombstones FORCE ROW LEVEL SECURITY;
ALTER TABLE audit FORCE ROW LEVEL SECURITY;
