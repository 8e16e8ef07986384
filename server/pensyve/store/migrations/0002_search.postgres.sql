CREATE EXTENSION IF NOT EXISTS vector;

-- The full-text index is a B-tree of postings. Under row-level security `@@` may not use a GIN index, since it is not
-- leakproof, and ts_rank knows nothing of how rare a word is.
CREATE TABLE search_postings (
    seq BIGINT NOT NULL,
    occurrences INTEGER NOT NULL,
    length INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    term TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, term, seq) INCLUDE (occurrences, length)
);

CREATE TABLE search_terms (
    namespace TEXT NOT NULL,
    term TEXT COLLATE "C" NOT NULL,
    memories BIGINT NOT NULL,
    occurrences BIGINT NOT NULL,
    PRIMARY KEY (namespace, term)
) WITH (fillfactor = 80);

CREATE TABLE search_payloads (
    namespace TEXT NOT NULL,
    seq BIGINT NOT NULL,
    payload BYTEA NOT NULL,
    PRIMARY KEY (namespace, seq)
) WITH (toast_tuple_target = 8160);
-- Sign bits do not compress.
ALTER TABLE search_payloads ALTER payload SET STORAGE EXTERNAL;

CREATE TABLE search_keys (
    namespace TEXT NOT NULL,
    seq BIGINT NOT NULL,
    passage INTEGER NOT NULL,
    bits BIT(1024) NOT NULL,
    PRIMARY KEY (namespace, seq, passage)
);
CREATE INDEX search_keys_nearest ON search_keys USING hnsw (bits bit_hamming_ops);
