"""SQLite has one reader and one writer, so a request that ran the model inside a session would stall the others."""

from contextlib import asynccontextmanager

import pytest

from pensyve.models.caller import Caller
from pensyve.models.reads import Recall, RecallGrouped, Relevant
from pensyve.models.upkeep import FillVectors, RebuildWords
from pensyve.models.writes import Remember

pytestmark = pytest.mark.anyio

CALLER = Caller(role="admin")
FACT = Remember(entity="billing", fact="Invoices are rounded half to even")


@pytest.fixture
def model_calls(sqlite_backend, monkeypatch):
    """For each time that the model is loaded or run, how many sessions were open."""
    calls, sessions = [], []

    def counting(opening):
        @asynccontextmanager
        async def counted(namespace):
            async with opening(namespace) as session:
                sessions.append(session)
                yield session
                sessions.remove(session)

        return counted

    def noting(method):
        async def noted(*args):
            calls.append(len(sessions))
            return await method(*args)

        return noted

    for name in ("read", "write"):
        monkeypatch.setattr(sqlite_backend.store, name, counting(getattr(sqlite_backend.store, name)))
    for name in ("ready", "queries", "memories"):
        monkeypatch.setattr(sqlite_backend.encoder, name, noting(getattr(sqlite_backend.encoder, name)))
    return calls


@pytest.mark.parametrize(
    "asked",
    [
        FACT,
        Recall(query="how are invoices rounded"),
        RecallGrouped(query="how are invoices rounded"),
        Relevant(prompt="change how invoices are rounded"),
        FillVectors(),
    ],
    ids=lambda asked: type(asked).__name__,
)
async def test_the_model_runs_with_no_session_open(sqlite_backend, model_calls, asked):
    await sqlite_backend.call(FACT, CALLER)
    await sqlite_backend.call(RebuildWords(), CALLER)
    model_calls.clear()
    await sqlite_backend.call(asked, CALLER)
    assert set(model_calls) == {0}
