-- A row for each path that a memory is tied to. A glob's row has its folder, and its regular expression as the pattern.
CREATE TABLE search_paths (namespace TEXT NOT NULL, path TEXT NOT NULL, pattern TEXT, seq INTEGER NOT NULL);
CREATE INDEX search_paths_path ON search_paths (namespace, path);
CREATE INDEX search_paths_seq ON search_paths (namespace, seq);
INSERT INTO search_paths (namespace, path, seq)
SELECT DISTINCT m.namespace, json_extract(anchor.value, '$.path'), m.seq FROM memories m, json_each(m.anchors) anchor
WHERE m.anchors IS NOT NULL;
