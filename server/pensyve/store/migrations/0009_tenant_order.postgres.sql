-- SQLite ends every index with the row's number. Without this, paging through one tenant would walk the others' rows.
CREATE INDEX memories_order ON memories (namespace, seq);
