"""The TypeScript client in a browser, on a page of another origin than the gateway's."""

import uvicorn
from starlette.staticfiles import StaticFiles

from pensyve.gateway.server import address, listen
from tests.support import typescript
from tests.support.remote import Server, running_gateway

USE = """async (options) => {
    const { Pensyve } = await import("/index.js");
    const memory = new Pensyve({ ...options, retries: 0 });
    const calls = [
        async () => (await memory.remember({ entity: "ci", fact: "Builds run nightly" })).status,
        async () => (await memory.forgetEntity("ci")).forgotten_count,
        () => memory.getMemory("00000000"),
    ];
    const results = [];
    for (const call of calls) results.push(await call().catch((error) => error.name));
    return results;
}"""


async def test_only_a_page_of_a_named_origin_can_use_it(page, tmp_path, encoder, clock):
    site = tmp_path / "site"
    await typescript.npm_run("build", "--outDir", site)
    (site / "index.html").write_text("<title>A page</title>", encoding="utf-8")
    listener = listen("127.0.0.1", 0)
    files = uvicorn.Config(StaticFiles(directory=site, html=True), log_config=None, lifespan="off", ws="none")
    async with Server(files).running(listener):
        await page.goto(address(listener))
        for named, expected in [(address(listener), ["created", 1, "NotFound"]), (None, ["Unavailable"] * 3)]:
            async with running_gateway(tmp_path / str(bool(named)), encoder, clock, allowed_origins=named) as gateway:
                assert await page.evaluate(USE, {"url": gateway.url, "apiKey": await gateway.key("app")}) == expected
