CREATE TABLE search_rows (seq INTEGER PRIMARY KEY, terms TEXT NOT NULL, links TEXT NOT NULL);
CREATE VIRTUAL TABLE search_words USING fts5 (terms, links, content = search_rows, content_rowid = seq, tokenize = ascii);
CREATE TABLE search_terms (
    namespace TEXT NOT NULL,
    term TEXT NOT NULL,
    memories INTEGER NOT NULL,
    PRIMARY KEY (namespace, term)
) WITHOUT ROWID;
CREATE TABLE search_payloads (seq INTEGER PRIMARY KEY, payload BLOB NOT NULL);
CREATE TABLE search_keys (seq INTEGER NOT NULL, passage INTEGER NOT NULL, bits BLOB NOT NULL, PRIMARY KEY (seq, passage)) WITHOUT ROWID;
