-- How far extraction has read each episode, and why its last attempt failed. It holds no memory's text.
CREATE TABLE extractions (
    namespace TEXT NOT NULL,
    episode_id TEXT NOT NULL,
    last_seq BIGINT NOT NULL,
    outcome TEXT,
    failures INTEGER NOT NULL,
    retry_at TIMESTAMPTZ,
    problem TEXT,
    PRIMARY KEY (namespace, episode_id)
);
