package pensyve

import "context"

type because struct {
	Reason string `json:"reason,omitzero"`
}

// Health checks that the gateway runs.
func (c Client) Health(ctx context.Context) (*Health, error) {
	return call[Health](ctx, c, operation{method: "GET", route: "health"})
}

// Remember stores a fact, or with Supersedes corrects one.
func (c Client) Remember(ctx context.Context, request RememberRequest) (*Written, error) {
	return call[Written](ctx, c, operation{method: "POST", route: "remember", body: request})
}

// Observe records an event, or a procedure if the content starts with [procedural].
func (c Client) Observe(ctx context.Context, request ObserveRequest) (*Written, error) {
	return call[Written](ctx, c, operation{method: "POST", route: "observe", body: request})
}

// Recall searches, best first. A query of * lists the newest.
func (c Client) Recall(ctx context.Context, request RecallRequest) (*Recalled, error) {
	return call[Recalled](ctx, c, operation{method: "POST", route: "recall", body: request, reads: true})
}

// RecallGrouped searches, and groups the results by episode.
func (c Client) RecallGrouped(ctx context.Context, request RecallGroupedRequest) (*Grouped, error) {
	return call[Grouped](ctx, c, operation{method: "POST", route: "recall_grouped", body: request, reads: true})
}

// Inspect gives a page of memories, newest first.
func (c Client) Inspect(ctx context.Context, request InspectRequest) (*Inspected, error) {
	return call[Inspected](ctx, c, operation{method: "POST", route: "inspect", body: request, reads: true})
}

// Feedback says whether a memory was relevant.
func (c Client) Feedback(ctx context.Context, id string, relevant bool) (*Memory, error) {
	body := map[string]any{"memory_id": id, "relevant": relevant}
	return call[Memory](ctx, c, operation{method: "POST", route: "feedback", body: body})
}

// StartEpisode begins a stretch of work.
func (c Client) StartEpisode(ctx context.Context, participants ...string) (*EpisodeStarted, error) {
	body := map[string]any{"participants": append([]string{}, participants...)}
	return call[EpisodeStarted](ctx, c, operation{method: "POST", route: "episodes/start", body: body})
}

// AddMessage stores one turn of an episode.
func (c Client) AddMessage(ctx context.Context, episodeID string, request AddMessageRequest) (*Written, error) {
	return call[Written](ctx, c, operation{method: "POST", route: "episodes/*/message", id: episodeID, body: request})
}

// EndEpisode closes an episode.
func (c Client) EndEpisode(ctx context.Context, episodeID string, request EndEpisodeRequest) (*EpisodeEnded, error) {
	return call[EpisodeEnded](ctx, c, operation{method: "POST", route: "episodes/*/end", id: episodeID, body: request})
}

// GetMemory reads one memory.
func (c Client) GetMemory(ctx context.Context, id string) (*Memory, error) {
	return call[Memory](ctx, c, operation{method: "GET", route: "memories/*", id: id, reads: true})
}

// GetHistory reads the chain of corrections that a memory is in.
func (c Client) GetHistory(ctx context.Context, id string) (*History, error) {
	return call[History](ctx, c, operation{method: "GET", route: "memories/*/history", id: id, reads: true})
}

// CorrectMemory stores a new version, which has a new id.
func (c Client) CorrectMemory(ctx context.Context, id string, request CorrectMemoryRequest) (*Written, error) {
	return call[Written](ctx, c, operation{method: "PATCH", route: "memories/*", id: id, body: request})
}

// Approve approves a memory. For a shared one, it needs an admin's key.
func (c Client) Approve(ctx context.Context, id string) (*Memory, error) {
	return call[Memory](ctx, c, operation{method: "POST", route: "memories/*/approve", id: id})
}

// Reject withdraws a memory, and blocks its text.
func (c Client) Reject(ctx context.Context, id string) (*Memory, error) {
	return call[Memory](ctx, c, operation{method: "POST", route: "memories/*/reject", id: id})
}

// ForgetMemory hides a memory. The reason may be empty.
func (c Client) ForgetMemory(ctx context.Context, id, reason string) (*Forgotten, error) {
	return call[Forgotten](ctx, c, operation{method: "DELETE", route: "memories/*", id: id, body: because{reason}})
}

// CreateEntity declares an entity. The kind may be empty.
func (c Client) CreateEntity(ctx context.Context, name, kind string) (*Entity, error) {
	body := struct {
		Name string `json:"name"`
		Kind string `json:"kind,omitzero"`
	}{name, kind}
	return call[Entity](ctx, c, operation{method: "POST", route: "entities", body: body})
}

// ForgetEntity hides all of an entity's memories. The reason may be empty.
func (c Client) ForgetEntity(ctx context.Context, name, reason string) (*Forgotten, error) {
	return call[Forgotten](ctx, c, operation{method: "DELETE", route: "entities/*", id: name, body: because{reason}})
}

// EraseEntity erases an entity for good, in every project.
func (c Client) EraseEntity(ctx context.Context, name string) (*Erased, error) {
	return call[Erased](ctx, c, operation{method: "DELETE", route: "gdpr/erase/*", id: name})
}

// ForgetNamespace hides the memories of every project and user. The gateway refuses it if the client has a scope.
func (c Client) ForgetNamespace(ctx context.Context) (*Forgotten, error) {
	return call[Forgotten](ctx, c, operation{method: "DELETE", route: "memories"})
}

// Restore undoes a forget by its snapshot's id, or a reject by the memory's.
func (c Client) Restore(ctx context.Context, id string) (*Restored, error) {
	return call[Restored](ctx, c, operation{method: "POST", route: "restore", body: map[string]any{"id": id}})
}

// Consolidate promotes what recurs, and archives what has faded.
func (c Client) Consolidate(ctx context.Context) (*Consolidated, error) {
	return call[Consolidated](ctx, c, operation{method: "POST", route: "consolidate"})
}

// Stats counts the memories in the scope.
func (c Client) Stats(ctx context.Context) (*Stats, error) {
	return call[Stats](ctx, c, operation{method: "GET", route: "stats", reads: true})
}
