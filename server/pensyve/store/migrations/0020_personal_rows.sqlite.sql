-- An entity that everyone sees has '' as its user.
ALTER TABLE entities RENAME TO shared_entities;
CREATE TABLE entities (
    namespace TEXT NOT NULL,
    entity_key TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT,
    user_id TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (namespace, entity_key, user_id)
);
INSERT INTO entities (namespace, entity_key, name, kind) SELECT namespace, entity_key, name, kind FROM shared_entities;
DROP TABLE shared_entities;

UPDATE tombstones SET user_id = (
    SELECT m.user_id FROM memories m WHERE m.namespace = tombstones.namespace AND m.id = tombstones.memory_id);
-- Nothing says whose an erased memory was, so each of its entries goes to the named key that made it.
UPDATE audit SET user_id = substr(actor, instr(actor, ':') + 1)
WHERE actor LIKE '%:%' AND EXISTS (
    SELECT 1 FROM tombstones t WHERE t.namespace = audit.namespace AND t.memory_id = audit.subject AND t.cause = 'erased');
UPDATE memories SET unreviewed = 'pin'
WHERE review = 'pending' AND pinned AND trigger IS NULL AND replaces IS NULL AND source IN ('user', 'agent') AND EXISTS (
    SELECT 1 FROM audit a WHERE a.namespace = memories.namespace AND a.subject = memories.id AND a.action = 'pin');
