import pytest
import uvicorn
from playwright.async_api import async_playwright, expect

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.gateway.server import address, listen
from pensyve.gateway.web.local import LocalSite
from pensyve.models.caller import Caller
from tests.support.programs import QUIET_CHROMIUM, need
from tests.support.remote import Server
from tests.web.site import Site

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
async def browser():
    """While it lives, so does an event loop, in which `anyio.run` fails: hence the scope."""
    program = need("chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        yield chromium
        await chromium.close()


@pytest.fixture
async def page(browser):
    """A test fails if the page throws, breaks its own policy or asks for anything from outside."""
    context = await browser.new_context()
    page, faults = await context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
    yield page
    await context.close()
    assert not faults


ON_BOTH_DATABASES = pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def store_backend(database, request, anyio_backend):
    return request.getfixturevalue(f"{database}_backend")


@pytest.fixture
async def agent(store_backend, product):
    """An agent's client in a git project that has one source file."""
    (product.project / "billing.py").write_text("def charge():\n    return 1\n", encoding="utf-8")
    return await Client(store_backend, Caller(user_id="local"), Settings.load()).at(product.project)


@pytest.fixture
async def site(agent):
    """What `pensyve ui` serves when it is started in the agent's project."""
    local, listener = LocalSite(agent), listen("127.0.0.1", 0)
    server = Server(uvicorn.Config(local.app(), log_config=None, access_log=False, ws="none"))
    async with server.running(listener), Site(address(listener), local.token) as site:
        yield site


@pytest.fixture
async def opened(site):
    return await site.open()


@pytest.fixture
async def visit(site, page):
    """`await visit(path)` shows a page in a browser that has used the link."""
    await page.goto(site.link)
    home = page.url
    return lambda path="": page.goto(home + path)
