CREATE TABLE namespaces (
    namespace TEXT PRIMARY KEY,
    hash_key TEXT NOT NULL,
    model TEXT,
    audit_count BIGINT NOT NULL DEFAULT 0,
    audit_head TEXT NOT NULL DEFAULT ''
);

CREATE TABLE memories (
    seq {serial},
    namespace TEXT NOT NULL,
    -- What filters read comes first, since SQLite walks a row from its start.
    project TEXT,
    user_id TEXT,
    agent_id TEXT,
    run_id TEXT,
    superseded_by TEXT,
    forgotten_at TIMESTAMPTZ,
    archived_at TIMESTAMPTZ,
    review TEXT,
    memory_type TEXT NOT NULL,
    source TEXT NOT NULL,
    loaded_by TEXT,
    entity_key TEXT NOT NULL,
    confidence DOUBLE PRECISION NOT NULL,
    event_time TIMESTAMPTZ NOT NULL,
    recorded_at TIMESTAMPTZ NOT NULL,
    valid_until TIMESTAMPTZ,
    superseded_at TIMESTAMPTZ,
    id TEXT NOT NULL,
    replaces TEXT,
    episode_id TEXT,
    entity TEXT NOT NULL,
    source_entity TEXT,
    author TEXT,
    content_type TEXT,
    pinned BOOLEAN NOT NULL,
    trigger TEXT,
    signature TEXT,
    salience DOUBLE PRECISION NOT NULL,
    strength DOUBLE PRECISION NOT NULL,
    confirmed_at TIMESTAMPTZ NOT NULL,
    successes INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    dismissals INTEGER NOT NULL,
    snapshot_id TEXT,
    embedded BOOLEAN NOT NULL,
    digest TEXT NOT NULL,
    anchors TEXT,
    sources TEXT,
    forget_reason TEXT,
    content TEXT NOT NULL
);
CREATE UNIQUE INDEX memories_id ON memories (namespace, id);
CREATE INDEX memories_digest ON memories (namespace, digest);
CREATE INDEX memories_entity ON memories (namespace, entity_key, seq);
CREATE INDEX memories_episode ON memories (namespace, episode_id, seq) WHERE episode_id IS NOT NULL;
CREATE INDEX memories_replaces ON memories (namespace, replaces) WHERE replaces IS NOT NULL;
CREATE INDEX memories_successor ON memories (namespace, superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX memories_snapshot ON memories (namespace, snapshot_id) WHERE snapshot_id IS NOT NULL;
CREATE INDEX memories_signature ON memories (namespace, signature) WHERE signature IS NOT NULL;
CREATE INDEX memories_trigger ON memories (namespace, seq) WHERE trigger IS NOT NULL;
CREATE INDEX memories_anchored ON memories (namespace, seq) WHERE anchors IS NOT NULL;
CREATE INDEX memories_pinned ON memories (namespace, seq) WHERE pinned;
CREATE INDEX memories_pending ON memories (namespace, seq) WHERE review = 'pending';
CREATE INDEX memories_unembedded ON memories (namespace, seq) WHERE NOT embedded;

CREATE TABLE episodes (
    namespace TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT,
    user_id TEXT,
    agent_id TEXT,
    run_id TEXT,
    session TEXT,
    participants TEXT NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    active_at TIMESTAMPTZ NOT NULL,
    ended_at TIMESTAMPTZ,
    outcome TEXT,
    PRIMARY KEY (namespace, id)
);
CREATE INDEX episodes_active ON episodes (namespace, active_at);
CREATE INDEX episodes_open ON episodes (namespace, session, active_at) WHERE ended_at IS NULL;

-- Only entities that were declared. Any other exists through its memories.
CREATE TABLE entities (
    namespace TEXT NOT NULL,
    entity_key TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT,
    PRIMARY KEY (namespace, entity_key)
);

CREATE TABLE project_marks (
    namespace TEXT NOT NULL,
    mark TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (namespace, mark)
);

-- Unsettled pairs. Settling one deletes its row, or retires one of its memories.
CREATE TABLE conflicts (
    namespace TEXT NOT NULL,
    newer TEXT NOT NULL,
    older TEXT NOT NULL,
    PRIMARY KEY (namespace, newer, older)
);
CREATE INDEX conflicts_older ON conflicts (namespace, older);

CREATE TABLE tombstones (
    namespace TEXT NOT NULL,
    digest TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    cause TEXT NOT NULL,
    project TEXT,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (namespace, digest, memory_id)
);

-- The hash keys of other stores, whose tombstones were imported.
CREATE TABLE imported_keys (
    namespace TEXT NOT NULL,
    hash_key TEXT NOT NULL,
    PRIMARY KEY (namespace, hash_key)
);

CREATE TABLE audit (
    namespace TEXT NOT NULL,
    number BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    subject TEXT,
    digest TEXT,
    hash TEXT NOT NULL,
    PRIMARY KEY (namespace, number)
);
CREATE INDEX audit_subject ON audit (namespace, subject);

CREATE TABLE injections (
    seq {serial},
    namespace TEXT NOT NULL,
    project TEXT,
    user_id TEXT,
    agent_id TEXT,
    run_id TEXT,
    at TIMESTAMPTZ NOT NULL,
    event TEXT NOT NULL,
    characters INTEGER NOT NULL,
    memory_ids TEXT NOT NULL
);
CREATE INDEX injections_at ON injections (namespace, at);

-- The reply to each write that came with an idempotency key.
CREATE TABLE replies (
    namespace TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (namespace, idempotency_key)
);

CREATE TABLE leases (
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    held_until TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (namespace, name)
);
