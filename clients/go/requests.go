package pensyve

import "time"

// Metadata is a flat object of up to 4 KB. Its values are strings, numbers, booleans or nil.
type Metadata = map[string]any

// RememberRequest is a fact. As in every request, a zero value is left out and takes the gateway's default.
type RememberRequest struct {
	Entity     string   `json:"entity"`
	Fact       string   `json:"fact"`
	Confidence *float64 `json:"confidence,omitzero"`
	// Supersedes is the id of the memory that this corrects.
	Supersedes string    `json:"supersedes,omitzero"`
	EventTime  time.Time `json:"event_time,omitzero"`
	// Scope is "project" or "user".
	Scope  string `json:"scope,omitzero"`
	Pinned *bool  `json:"pinned,omitzero"`
	// Files holds folders and globs.
	Files    []string `json:"files,omitzero"`
	Trigger  string   `json:"trigger,omitzero"`
	When     []string `json:"when,omitzero"`
	Metadata Metadata `json:"metadata,omitzero"`
}

// ObserveRequest is something that happened.
type ObserveRequest struct {
	Content      string    `json:"content"`
	AboutEntity  string    `json:"about_entity"`
	SourceEntity string    `json:"source_entity,omitzero"`
	EpisodeID    string    `json:"episode_id,omitzero"`
	ContentType  string    `json:"content_type,omitzero"`
	EventTime    time.Time `json:"event_time,omitzero"`
	Files        []string  `json:"files,omitzero"`
	When         []string  `json:"when,omitzero"`
	Metadata     Metadata  `json:"metadata,omitzero"`
}

// RecallRequest is a query, with what narrows it.
type RecallRequest struct {
	Query         string   `json:"query"`
	Entity        string   `json:"entity,omitzero"`
	Types         []string `json:"types,omitzero"`
	Limit         int      `json:"limit,omitzero"`
	MinConfidence float64  `json:"min_confidence,omitzero"`
	// AsOf asks what was true then.
	AsOf time.Time `json:"as_of,omitzero"`
	// KnownAt asks what the store believed then.
	KnownAt time.Time `json:"known_at,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Files   []string  `json:"files,omitzero"`
	Sources []string  `json:"sources,omitzero"`
	// Filters keeps the memories whose metadata has each of these values.
	Filters           Metadata `json:"filters,omitzero"`
	IncludeArchived   bool     `json:"include_archived,omitzero"`
	IncludeSuperseded bool     `json:"include_superseded,omitzero"`
}

// RecallGroupedRequest is a recall, with how to group it.
type RecallGroupedRequest struct {
	RecallRequest
	// Order is "chronological" or "relevance".
	Order     string `json:"order,omitzero"`
	MaxGroups int    `json:"max_groups,omitzero"`
}

// InspectRequest chooses the memories to list.
type InspectRequest struct {
	// Entity is empty for all entities.
	Entity            string   `json:"entity"`
	MemoryType        string   `json:"memory_type,omitzero"`
	Filters           Metadata `json:"filters,omitzero"`
	IncludeSuperseded bool     `json:"include_superseded,omitzero"`
	Limit             int      `json:"limit,omitzero"`
	// Cursor is the last page's NextCursor.
	Cursor string `json:"cursor,omitzero"`
}

// AddMessageRequest is one turn.
type AddMessageRequest struct {
	Role      string    `json:"role"`
	Content   string    `json:"content"`
	EventTime time.Time `json:"event_time,omitzero"`
	Metadata  Metadata  `json:"metadata,omitzero"`
}

// EndEpisodeRequest says how an episode went.
type EndEpisodeRequest struct {
	// Outcome is "success", "failure" or "partial".
	Outcome string `json:"outcome,omitzero"`
	// Used holds the ids of the memories that were applied.
	Used []string `json:"used,omitzero"`
}

// CorrectMemoryRequest holds what changes.
type CorrectMemoryRequest struct {
	Content    string   `json:"content,omitzero"`
	Confidence *float64 `json:"confidence,omitzero"`
	// Metadata replaces the whole object, unless it is nil.
	Metadata Metadata `json:"metadata,omitzero"`
}
