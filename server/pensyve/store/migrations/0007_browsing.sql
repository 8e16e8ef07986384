-- Each is partial, on a condition that only its own statement has, so that no other statement's plan is drawn to it.
CREATE INDEX memories_project ON memories (namespace, project) WHERE project <> '';
CREATE INDEX memories_recorded ON memories (namespace, recorded_at) WHERE digest <> '';
