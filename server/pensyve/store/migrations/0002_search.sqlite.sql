CREATE TABLE search_rows (seq INTEGER PRIMARY KEY, terms TEXT NOT NULL, links TEXT NOT NULL);
CREATE VIRTUAL TABLE search_words USING fts5 (terms, links, content = search_rows, content_rowid = seq, tokenize = ascii);
CREATE TABLE search_terms (
    namespace TEXT NOT NULL,
    term TEXT NOT NULL,
    memories INTEGER NOT NULL,
    PRIMARY KEY (namespace, term)
) WITHOUT ROWID;
CREATE TABLE search_payloads (seq INTEGER PRIMARY KEY, payload BLOB NOT NULL);
-- Ids only grow, so that a process which holds the keys in memory can ask for those that it lacks.
CREATE TABLE search_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT NOT NULL,
    seq INTEGER NOT NULL UNIQUE,
    passages INTEGER NOT NULL,
    bits BLOB NOT NULL
);
CREATE INDEX search_keys_namespace ON search_keys (namespace, id);
CREATE INDEX memories_time ON memories (namespace, event_time);
CREATE INDEX memories_lessons ON memories (namespace)
    WHERE NOT (memory_type = 'episodic' AND source IN ('captured', 'imported'));
