import re
import signal
import stat
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from playwright.async_api import expect

from pensyve.models.reads import Inspect
from pensyve.models.writes import Remember
from tests.support.product import BIN
from tests.web.site import Site


@asynccontextmanager
async def running(product, *flags):
    """Gives a function that waits for the next address on the command's output."""
    process = await anyio.open_process([BIN / "pensyve", "ui", *flags], cwd=product.project, env=product.env)
    output = BufferedByteReceiveStream(process.stdout)

    async def next_address():
        with anyio.fail_after(120):
            while not (found := re.search(r"\w+://\S+", (await output.receive_until(b"\n", 1000)).decode())):
                pass
        return found[0]

    async with process:
        try:
            yield next_address
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


async def test_the_browser_is_sent_there_without_the_token_on_its_command_line(product, agent, page):
    await agent.call(Remember(entity="db", fact="The port is 5432."))
    product.env["BROWSER"] = "echo %s"
    async with running(product) as next_address:
        link, argument = await next_address(), await next_address()
        signpost = Path(urlsplit(argument).path)
        assert link.partition("token=")[2] not in argument
        assert stat.S_IMODE(signpost.stat().st_mode) == 0o600
        await page.goto(argument, wait_until="commit")
        await expect(page.get_by_text("The port is 5432.")).to_be_visible()
    assert not signpost.exists()


async def test_it_works_on_the_gateway_that_the_plugin_uses(product, gateway):
    key = await gateway.key("maintainer", "admin")
    memory = await gateway.remote(key).call(Remember(entity="ci", fact="Never skip the linter.", pinned=True))
    product.env |= {"PENSYVE_URL": gateway.url, "PENSYVE_API_KEY": key}
    async with running(product, "--no-open") as address, Site(*(await address()).split("/?token=")) as site:
        await site.open()
        for path in ("/", "/?q=linter", f"/memories/{memory.id}"):
            assert "Never skip the linter." in (await site.get(path)).text
        await site.submit("/review", "/change", action="approve", target=memory.id)
    [approved] = (await gateway.remote(key).call(Inspect(memory_id=memory.id))).memories
    assert approved.review == "approved"


async def test_without_the_extra_it_says_what_to_install(product):
    without = "import sys; sys.modules['fastapi'] = None; from pensyve.cli import main; main()"
    done = await anyio.run_process([sys.executable, "-c", without, "ui"], env=product.env, check=False)
    assert done.returncode == 1
    assert "`gateway` extra" in done.stderr.decode()
    assert len(done.stderr.splitlines()) == 1
