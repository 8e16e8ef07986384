"""Every request, with the function that carries it out."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from pensyve.memory.operation import Operation
from pensyve.memory.operations import (
    audit,
    browsing,
    capture,
    commits,
    consolidation,
    episodes,
    erasing,
    export,
    extraction,
    extraction_results,
    feedback,
    forgetting,
    importing,
    injections,
    inspecting,
    namespace,
    projects,
    recall,
    recent,
    remember,
    restore_export,
    review,
    review_queue,
    rules,
    status,
    tool_calls,
    undoing,
    upkeep,
)
from pensyve.memory.operations.undoing import undoable
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.base import R, Request
from pensyve.models.browsing import Browse, Details, EntityNames, GetCallerInfo
from pensyve.models.capture import Capture, Fetch, FindFixes, ListTriggers
from pensyve.models.commits import FindNewCommits, StoreCommits
from pensyve.models.export import Export, RestoreExport
from pensyve.models.extraction import ClaimExtraction, EstimateExtraction, FinishExtraction
from pensyve.models.projects import ListProjects, MergeProjects, SplitProject
from pensyve.models.reads import FindTied, Inspect, Recall, RecallGrouped, Relevant
from pensyve.models.review import ReviewQueue
from pensyve.models.rules import FindRule, Withdraw
from pensyve.models.status import Brief, Status
from pensyve.models.transfer import (
    ImportForeign,
    ListDocuments,
    ListProven,
    ListReviewed,
    PreviewImport,
    RefreshDocument,
)
from pensyve.models.trust import (
    Approve,
    Consolidate,
    Erase,
    EraseNamespace,
    Feedback,
    Forget,
    ForgetNamespace,
    Pin,
    PreviewErase,
    Reject,
    Renew,
    Restore,
    Settle,
    Undo,
    UndoDismissal,
)
from pensyve.models.upkeep import CheckIndex, DailyUpkeep, Extract, FillVectors, RebuildWords
from pensyve.models.usage import Activity, ListDismissals, LogInjection, RecentInjections
from pensyve.models.work import RecentWork
from pensyve.models.writes import AddMessage, Correct, CreateEntity, EndEpisode, Ingest, Observe, Remember, StartEpisode

Q_co = TypeVar("Q_co", covariant=True)
Handler = Callable[[Operation, Any], Awaitable[Any]]


class _RequestClass(Protocol[Q_co, R]):
    """A request's class, seen twice, since a type variable cannot be bound to `Request[R]`.

    One method tells mypy the request's own type, and the other tells it the reply's.
    """

    def model_validate_json(self, text: str, /) -> Q_co: ...

    def parse(self, data: Any, /) -> Request[R]: ...


def _entry(request: _RequestClass[Q_co, R], handler: Callable[[Operation, Q_co], Awaitable[R]]) -> tuple[Any, Handler]:
    """This fails mypy unless the handler takes this request and returns its reply."""
    return request, handler


HANDLERS: dict[type[Request[Any]], Handler] = dict(
    [
        _entry(Remember, remember.remember),
        _entry(Observe, remember.observe),
        _entry(AddMessage, remember.add_message),
        _entry(Correct, undoable("correct", remember.correct)),
        _entry(Ingest, remember.ingest),
        _entry(CreateEntity, remember.create_entity),
        _entry(StartEpisode, episodes.start),
        _entry(EndEpisode, episodes.end),
        _entry(Capture, capture.capture),
        _entry(Withdraw, capture.withdraw),
        _entry(FindRule, rules.find_rule),
        _entry(FindFixes, tool_calls.find_fixes),
        _entry(ListTriggers, tool_calls.list_triggers),
        _entry(FindTied, tool_calls.find_tied),
        _entry(Fetch, tool_calls.fetch),
        _entry(Recall, recall.recall),
        _entry(RecallGrouped, recall.recall_grouped),
        _entry(Relevant, recall.relevant),
        _entry(RecentWork, recent.recent_work),
        _entry(Inspect, inspecting.inspect),
        _entry(Browse, browsing.browse),
        _entry(Details, browsing.details),
        _entry(EntityNames, browsing.entity_names),
        _entry(GetCallerInfo, browsing.caller_info),
        _entry(Status, status.status),
        _entry(Brief, status.brief),
        _entry(Activity, status.activity),
        _entry(LogInjection, injections.log_injection),
        _entry(RecentInjections, injections.recent_injections),
        _entry(Approve, undoable("approve", review.approve)),
        _entry(Reject, undoable("reject", review.reject)),
        _entry(Pin, undoable("pin", review.pin)),
        _entry(Settle, undoable("settle", review.settle)),
        _entry(ReviewQueue, review_queue.review_queue),
        _entry(Feedback, feedback.feedback),
        _entry(UndoDismissal, feedback.undo_dismissal),
        _entry(ListDismissals, feedback.list_dismissals),
        _entry(Renew, undoable("confirm", review.renew)),
        _entry(Forget, undoable("forget", forgetting.forget)),
        _entry(Restore, undoable("restore", undoing.restore)),
        _entry(Undo, undoing.undo),
        _entry(Erase, erasing.erase),
        _entry(PreviewErase, erasing.preview),
        _entry(ListProjects, projects.list_projects),
        _entry(MergeProjects, projects.merge),
        _entry(SplitProject, projects.split),
        _entry(ForgetNamespace, namespace.forget),
        _entry(EraseNamespace, namespace.erase),
        _entry(Audit, audit.log),
        _entry(VerifyAudit, audit.verify),
        _entry(Export, export.export_page),
        _entry(ListReviewed, export.list_reviewed),
        _entry(ListProven, export.list_proven),
        _entry(RestoreExport, restore_export.restore_export),
        _entry(ImportForeign, importing.import_foreign),
        _entry(PreviewImport, importing.preview),
        _entry(ListDocuments, importing.list_documents),
        _entry(RefreshDocument, importing.refresh_document),
        _entry(FindNewCommits, commits.find_new),
        _entry(StoreCommits, commits.store),
        _entry(Consolidate, consolidation.consolidate),
        _entry(Extract, extraction.extract),
        _entry(EstimateExtraction, extraction.estimate),
        _entry(ClaimExtraction, extraction.claim),
        _entry(FinishExtraction, extraction_results.finish),
        _entry(FillVectors, upkeep.fill_vectors),
        _entry(RebuildWords, upkeep.rebuild_words),
        _entry(CheckIndex, upkeep.check_index),
        _entry(DailyUpkeep, upkeep.daily_upkeep),
    ]
)
