-- How far consolidation has come, so that each run looks only at what is new.
CREATE TABLE consolidations (
    namespace TEXT PRIMARY KEY,
    last_seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL
);

CREATE INDEX memories_derived ON memories (namespace, seq) WHERE sources IS NOT NULL;
