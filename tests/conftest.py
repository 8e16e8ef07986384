import os
import sys
from functools import lru_cache

import pytest
from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.memory.encoder import Encoder
from pensyve.models.caller import Caller
from tests.support.clock import FakeClock
from tests.support.product import HOST_FOLDERS, HOST_VARIABLES, Product

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

pytest_plugins = ["tests.support.postgres", "tests.support.remote"]
# These need POSIX locks and terminals, and hold no quick test.
collect_ignore = ["hosts", "plugin/test_install.py"] if sys.platform == "win32" else []

# Without cached bytecode, each of the hundreds of processes that the tests start would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

BACKENDS = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres), "remote"]
MARK_OF_FIXTURE = {"cluster": "postgres", "network": "hosts", "browser": "browser", "product": "slow", "launch": "slow"}


def pytest_itemcollected(item):
    """Mark a test by the fixtures that it uses. One that calls `getfixturevalue` has to carry its own mark."""
    for fixture, mark in MARK_OF_FIXTURE.items():
        if fixture in item.fixturenames:
            item.add_marker(mark)
    if not any(map(item.get_closest_marker, MARK_OF_FIXTURE.values())):
        item.add_marker("quick")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def scratch_settings(monkeypatch, tmp_path):
    """No test sees the developer's own settings or memories."""
    for name in [name for name in os.environ if name.startswith(("PENSYVE_", *HOST_VARIABLES))]:
        monkeypatch.delenv(name)
    for name, folder in ({"PENSYVE_PATH": "home"} | HOST_FOLDERS).items():
        monkeypatch.setenv(name, str(tmp_path / folder))


@pytest.fixture(scope="session")
def encoder():
    """The real model, downloaded once and shared."""
    shared = Encoder(Settings.model_fields["model"].default)
    # In a thread, since an async test may be the first of its worker to ask for this.
    with start_blocking_portal() as portal:
        assert portal.call(shared.fetch), "the embedding model could not be downloaded"
    # Most texts come up again, for each backend and each parameter, and reading them is most of a test's time.
    model = shared._embedder._model
    model.read = lru_cache(maxsize=1024)(model.read)
    return shared


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
async def sqlite_backend(encoder, clock):
    backend = LocalMemory(Settings.load(), encoder=encoder, clock=clock)
    yield backend
    await backend.close()


@pytest.fixture(params=BACKENDS)
def backend(request, anyio_backend):
    return request.getfixturevalue(f"{request.param}_backend")


@pytest.fixture
def memory(backend):
    """A client in the project `app`, on each kind of backend in turn. `memory.acting(...)` is another caller."""
    return Client(backend, Caller(project="app", user_id="local"), Settings.load())


@pytest.fixture
def local(sqlite_backend):
    """The same client, on SQLite alone."""
    return Client(sqlite_backend, Caller(project="app", user_id="local"), Settings.load())


@pytest.fixture
def no_model(sqlite_backend):
    """Spares `local` the embedding of bulk whose meaning the test does not need."""
    sqlite_backend.encoder = Encoder("/no/model")


@pytest.fixture
def product(tmp_path, encoder):
    """The real commands, with the same home as `local` and a git project."""
    return Product(tmp_path)
