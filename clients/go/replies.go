package pensyve

import "time"

// Memory is one memory. A field that does not apply is zero. As in every reply, unknown fields are ignored.
type Memory struct {
	ID           string    `json:"id"`
	Content      string    `json:"content"`
	MemoryType   string    `json:"memory_type"`
	Entity       string    `json:"entity"`
	Confidence   float64   `json:"confidence"`
	Stability    float64   `json:"stability"`
	Score        float64   `json:"score"`
	EventTime    time.Time `json:"event_time"`
	Source       string    `json:"source"`
	Scope        string    `json:"scope"`
	Project      string    `json:"project"`
	AgentID      string    `json:"agent_id"`
	RunID        string    `json:"run_id"`
	EpisodeID    string    `json:"episode_id"`
	Author       string    `json:"author"`
	Review       string    `json:"review"`
	Pinned       bool      `json:"pinned"`
	Trigger      string    `json:"trigger"`
	When         []string  `json:"when"`
	Files        []string  `json:"files"`
	Metadata     Metadata  `json:"metadata"`
	SupersededBy string    `json:"superseded_by"`
	Replaces     string    `json:"replaces"`
	Sources      []string  `json:"sources"`
	Successes    int       `json:"successes"`
	Failures     int       `json:"failures"`
	Archived     bool      `json:"archived"`
	Forgotten    bool      `json:"forgotten"`
}

// Written is what became of a write.
type Written struct {
	Memory
	// Status is "created", "reinforced" or "blocked". A blocked write has a Reason and no Memory.
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Conflicts holds the memories that it may replace.
	Conflicts []Memory `json:"conflicts"`
	// Redacted names the kinds of secret that were taken out.
	Redacted []string `json:"redacted"`
	Notice   string   `json:"notice"`
}

// Contradiction holds the ids of two memories that may disagree.
type Contradiction struct {
	Newer string `json:"newer"`
	Older string `json:"older"`
}

// Recalled holds a recall's results.
type Recalled struct {
	Memories       []Memory        `json:"memories"`
	Contradictions []Contradiction `json:"contradictions"`
	Notice         string          `json:"notice"`
}

// Group holds the results from one episode, or one fact by itself.
type Group struct {
	SessionID   string    `json:"session_id"`
	SessionTime time.Time `json:"session_time"`
	GroupScore  float64   `json:"group_score"`
	Memories    []Memory  `json:"memories"`
}

// Grouped holds a grouped recall's results.
type Grouped struct {
	Groups []Group `json:"groups"`
	Notice string  `json:"notice"`
}

// Inspected is one page.
type Inspected struct {
	Memories []Memory `json:"memories"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor"`
}

// Version is a memory in a chain of corrections.
type Version struct {
	Memory
	RecordedAt   time.Time `json:"recorded_at"`
	ValidUntil   time.Time `json:"valid_until"`
	SupersededAt time.Time `json:"superseded_at"`
	SnapshotID   string    `json:"snapshot_id"`
	ForgetReason string    `json:"forget_reason"`
}

// History holds a memory's versions, oldest first.
type History struct {
	History []Version `json:"history"`
}

// EpisodeStarted is a new episode.
type EpisodeStarted struct {
	EpisodeID    string    `json:"episode_id"`
	Participants []string  `json:"participants"`
	StartedAt    time.Time `json:"started_at"`
}

// EpisodeEnded is a closed episode.
type EpisodeEnded struct {
	EpisodeID       string `json:"episode_id"`
	MemoriesCreated int    `json:"memories_created"`
	Outcome         string `json:"outcome"`
}

// Entity is what memories are about.
type Entity struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Memories int    `json:"memories"`
}

// Forgotten tells what a forget took.
type Forgotten struct {
	ForgottenCount int `json:"forgotten_count"`
	// SnapshotID is what Restore takes.
	SnapshotID string `json:"snapshot_id"`
	Notice     string `json:"notice"`
}

// Restored tells what came back.
type Restored struct {
	RestoredCount int `json:"restored_count"`
}

// Erased tells what an erase took.
type Erased struct {
	ErasedCount       int      `json:"erased_count"`
	BackupsNotReached []string `json:"backups_not_reached"`
	Notice            string   `json:"notice"`
}

// Consolidated counts what a consolidation changed.
type Consolidated struct {
	Promoted int `json:"promoted"`
	Decayed  int `json:"decayed"`
	Archived int `json:"archived"`
}

// Stats counts the live memories of each type.
type Stats struct {
	Namespace   string `json:"namespace"`
	Entities    int    `json:"entities"`
	Semantic    int    `json:"semantic"`
	Episodic    int    `json:"episodic"`
	Procedural  int    `json:"procedural"`
	Observation int    `json:"observation"`
}

// Health says that the gateway runs.
type Health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}
