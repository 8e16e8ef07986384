-- The user whose own memory left it. It bars the text for that user alone.
ALTER TABLE tombstones ADD COLUMN user_id TEXT;
CREATE INDEX tombstones_memory ON tombstones (namespace, memory_id);

-- The user whose own change it was, where the subject does not tell. It is no part of the hash.
ALTER TABLE audit ADD COLUMN user_id TEXT;

-- The personal side of a pair, once its owner has chosen it. The shared side then stands for everyone else.
ALTER TABLE conflicts ADD COLUMN kept TEXT;
CREATE INDEX conflicts_kept ON conflicts (namespace, kept) WHERE kept IS NOT NULL;

-- 'pin' or 'forget': what was done to a memory by someone who may not approve it, and waits for review.
ALTER TABLE memories ADD COLUMN unreviewed TEXT;
CREATE INDEX memories_unreviewed ON memories (namespace, seq) WHERE unreviewed IS NOT NULL;

-- What each decision changed, as JSON, so that it can be undone. A row goes when it is undone, or a memory is erased.
CREATE TABLE decisions (
    seq {serial},
    namespace TEXT NOT NULL,
    user_id TEXT,
    memory_ids TEXT NOT NULL,
    decision TEXT NOT NULL
);
CREATE INDEX decisions_seq ON decisions (namespace, seq);
