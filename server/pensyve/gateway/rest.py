"""The table of the REST routes that are one request each."""

from __future__ import annotations

from pensyve.gateway import replies
from pensyve.gateway.route import Route
from pensyve.models.audit import Audit
from pensyve.models.reads import Inspect, Recall, RecallGrouped
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Consolidate, Erase, Feedback, Forget, ForgetNamespace, Reject, Restore
from pensyve.models.usage import Activity, RecentInjections
from pensyve.models.writes import AddMessage, Correct, CreateEntity, EndEpisode, Observe, Remember, StartEpisode

MEMORIES = "/v1/memories"
_MEMORY = MEMORIES + "/{memory_id}"
_NEWEST = {"query": {"query": "*"}}

ROUTES = (
    Route("remember", "POST", "/v1/remember", Remember, "Store a fact"),
    Route("observe", "POST", "/v1/observe", Observe, "Record what happened"),
    Route("recall", "POST", "/v1/recall", Recall, "Search", blank=_NEWEST, long=True),
    Route(
        "recall_grouped",
        "POST",
        "/v1/recall_grouped",
        RecallGrouped,
        "Search and group by episode",
        blank=_NEWEST,
        long=True,
    ),
    Route(
        "inspect",
        "POST",
        "/v1/inspect",
        Inspect,
        "List memories by type",
        replies.by_type,
        aliases={"type": "memory_type"},
        blank={"entity": {"everything": True}, "cursor": {}},
        long=True,
    ),
    Route("feedback", "POST", "/v1/feedback", Feedback, "Give feedback on a memory", ignored=("signals",)),
    Route("start_episode", "POST", "/v1/episodes/start", StartEpisode, "Start an episode"),
    Route("add_message", "POST", "/v1/episodes/{episode_id}/message", AddMessage, "Add a message"),
    Route("end_episode", "POST", "/v1/episodes/{episode_id}/end", EndEpisode, "End an episode"),
    Route("add_message_by_body", "POST", "/v1/episodes/message", AddMessage, "Add a message, with the id in the body"),
    Route("end_episode_by_body", "POST", "/v1/episodes/end", EndEpisode, "End an episode, with the id in the body"),
    Route(
        "forget_namespace",
        "DELETE",
        MEMORIES,
        ForgetNamespace,
        "Forget the whole namespace",
        replies.with_deleted,
        scoped=False,
    ),
    Route("get_memory", "GET", _MEMORY, Inspect, "Read a memory", replies.one_memory, only=()),
    Route("correct_memory", "PATCH", _MEMORY, Correct, "Correct a memory"),
    Route("forget_memory", "DELETE", _MEMORY, Forget, "Forget a memory", only=("reason",), ignored=("hard_delete",)),
    Route(
        "get_history", "GET", f"{_MEMORY}/history", Inspect, "Read the history of a memory", replies.history, only=()
    ),
    Route("approve", "POST", f"{_MEMORY}/approve", Approve, "Approve a memory", only=()),
    Route("reject", "POST", f"{_MEMORY}/reject", Reject, "Reject a memory"),
    Route("create_entity", "POST", "/v1/entities", CreateEntity, "Declare an entity", replies.with_id),
    # An entity is often a file's path, slashes and all.
    Route(
        "forget_entity",
        "DELETE",
        "/v1/entities/{entity:path}",
        Forget,
        "Forget an entity",
        only=("reason",),
        ignored=("hard_delete",),
    ),
    Route("erase_entity", "DELETE", "/v1/gdpr/erase/{entity:path}", Erase, "Erase an entity for good", only=()),
    Route(
        "restore",
        "POST",
        "/v1/restore",
        Restore,
        "Undo a forget or a reject",
        aliases={"snapshot_id": "id", "memory_id": "id"},
    ),
    Route("consolidate", "POST", "/v1/consolidate", Consolidate, "Consolidate"),
    Route("stats", "GET", "/v1/stats", Status, "Count memories", replies.counts),
    Route("audit", "GET", "/v1/audit", Audit, "Read the audit log"),
    Route("activity", "GET", "/v1/activity", Activity, "Count activity by day"),
    Route("recent_injections", "GET", "/v1/activity/recent", RecentInjections, "List recent injections"),
)
