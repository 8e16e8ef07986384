"""The REST routes that are one request each."""

from __future__ import annotations

from pensyve.gateway import shapes
from pensyve.gateway.route import Route
from pensyve.models.reads import Inspect, Recall, RecallGrouped, Status
from pensyve.models.trust import Approve, Audit, Consolidate, Erase, Feedback, Forget, Reject, Restore
from pensyve.models.usage import Activity, RecentInjections
from pensyve.models.writes import AddMessage, Correct, CreateEntity, EndEpisode, Observe, Remember, StartEpisode

_MEMORY = "/v1/memories/{memory_id}"

ROUTES = (
    Route("POST", "/v1/remember", Remember, "Store a fact"),
    Route("POST", "/v1/observe", Observe, "Record what happened"),
    Route("POST", "/v1/recall", Recall, "Search"),
    Route("POST", "/v1/recall_grouped", RecallGrouped, "Search and group by episode"),
    Route("POST", "/v1/inspect", Inspect, "List memories by type", shapes.by_type),
    Route("POST", "/v1/feedback", Feedback, "Give feedback on a memory"),
    Route("POST", "/v1/episodes/start", StartEpisode, "Start an episode"),
    Route("POST", "/v1/episodes/{episode_id}/message", AddMessage, "Add a message"),
    Route("POST", "/v1/episodes/{episode_id}/end", EndEpisode, "End an episode"),
    Route("GET", _MEMORY, Inspect, "Read a memory", shapes.one_memory, only=()),
    Route("PATCH", _MEMORY, Correct, "Correct a memory"),
    Route("DELETE", _MEMORY, Forget, "Forget a memory", only=("reason",)),
    Route("GET", f"{_MEMORY}/history", Inspect, "Read the history of a memory", shapes.history, only=()),
    Route("POST", f"{_MEMORY}/approve", Approve, "Approve a memory"),
    Route("POST", f"{_MEMORY}/reject", Reject, "Reject a memory"),
    Route("POST", "/v1/entities", CreateEntity, "Declare an entity"),
    # An entity is often a file's path, slashes and all.
    Route("DELETE", "/v1/entities/{entity:path}", Forget, "Forget an entity", only=("reason",)),
    Route("DELETE", "/v1/gdpr/erase/{entity:path}", Erase, "Erase an entity for good", only=()),
    Route(
        "POST", "/v1/restore", Restore, "Undo a forget or a reject", aliases={"snapshot_id": "id", "memory_id": "id"}
    ),
    Route("POST", "/v1/consolidate", Consolidate, "Consolidate"),
    Route("GET", "/v1/stats", Status, "Count memories", shapes.counts),
    Route("GET", "/v1/audit", Audit, "Read the audit log"),
    Route("GET", "/v1/activity", Activity, "Count activity by day"),
    Route("GET", "/v1/activity/recent", RecentInjections, "List recent injections"),
)
