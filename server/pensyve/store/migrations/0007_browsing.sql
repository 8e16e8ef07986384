-- Each is partial, on a condition that only browsing states, so that no other statement's plan is drawn to it.
CREATE INDEX memories_project ON memories (namespace, project) WHERE project <> '';
CREATE INDEX memories_dated ON memories (namespace, event_time, seq) WHERE id <> '';
CREATE INDEX memories_withdrawn ON memories (namespace, event_time, seq)
    WHERE forgotten_at IS NOT NULL OR review = 'rejected';
CREATE INDEX memories_recorded ON memories (namespace, recorded_at) WHERE digest <> '';
