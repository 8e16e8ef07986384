import pytest

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.memory.encoder import Encoder
from pensyve.models.caller import Caller
from pensyve.models.writes import Remember

LESSONS = {
    "port": ("database", "Local Postgres listens on port 6543, behind PgBouncer."),
    "tests": ("testing", "Run the tests with `make check`; plain pytest misses the fixtures."),
    "grace": ("invoices", "`draft_grace_minutes` delays the finalising of an invoice by an hour."),
    "fonts": ("pdf", "Japanese customer names came out as empty boxes until we added fonts-noto-cjk to the image."),
    "cursor": ("database", '`cursor "_django_curs" does not exist` comes from transaction pooling; disable cursors.'),
    "kube": ("deploy", "Kubernetes rollouts need a readiness probe on /healthz."),
    "code": ("build", "TS2345 in the generated client means that the schema is out of date."),
    "other code": ("build", "TS2354 in the generated client means that tslib is missing."),
    "chinese": ("部署", "部署前先运行migrate脚本"),
    "russian": ("тесты", "Перед релизом запускайте нагрузочные тесты"),
}


@pytest.fixture
async def wordy(tmp_path, clock):
    """A client on the same store as `local`, with no model."""
    backend = LocalMemory(Settings.load(), encoder=Encoder(str(tmp_path / "no model")), clock=clock)
    yield Client(backend, Caller(project="app", user_id="local"), Settings.load())
    await backend.close()


@pytest.fixture
def teach():
    async def store(client):
        """Store the lessons; returns a function from a reply to the names of its memories."""
        names = {}
        for name, (entity, fact) in LESSONS.items():
            names[(await client.call(Remember(entity=entity, fact=fact))).id] = name
        return lambda reply: [names.get(memory.id, memory.content) for memory in reply.memories]

    return store
