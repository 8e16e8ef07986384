-- A row for each path that a memory is tied to. A glob's row has its folder, and its regular expression as the pattern.
CREATE TABLE search_paths (namespace TEXT NOT NULL, path TEXT COLLATE "C" NOT NULL, pattern TEXT, seq BIGINT NOT NULL);
CREATE INDEX search_paths_path ON search_paths (namespace, path);
CREATE INDEX search_paths_seq ON search_paths (namespace, seq);
-- Forced row-level security would hide every memory from this statement, even as the owner.
ALTER TABLE memories NO FORCE ROW LEVEL SECURITY;
INSERT INTO search_paths (namespace, path, seq)
SELECT DISTINCT m.namespace, anchor ->> 'path', m.seq FROM memories m, json_array_elements(m.anchors::json) anchor
WHERE m.anchors IS NOT NULL AND octet_length(anchor ->> 'path') <= 2000;
ALTER TABLE memories FORCE ROW LEVEL SECURITY;
