"""Record what a release promises: `python -m tests.released.freeze`. It adds a folder, and never changes an old one."""

import gzip
import hashlib
import inspect
import json
import shutil
import tempfile
from pathlib import Path

import anyio

import pensyve
from pensyve.client import connect
from pensyve.config import GatewaySettings, Settings
from pensyve.gateway.access import Access
from pensyve.gateway.app import create_app
from pensyve.mcp.tools import TOOLS
from pensyve.memory import LocalMemory
from pensyve.models.base import reply_adapter
from pensyve.models.capture import Capture, Note
from pensyve.models.rules import Withdraw
from pensyve.models.trust import Approve, Erase, Feedback, Forget, Reject
from pensyve.models.usage import Cause, LogInjection
from pensyve.models.work import Work
from pensyve.models.writes import CreateEntity, EndEpisode, Observe, Remember
from pensyve.store.migrations import migrations
from tests.support.product import Product
from tests.support.surface import command_flags, public_methods

CODE = "def sign(claims):\n    return encode(claims, 'RS256')\n"
ERASED = "The old staging host is called heron"


def surface():
    """One line for each thing that a program may rely on, and for each migration, which must never be edited."""
    lines = [f"name {name}" for name in pensyve.__all__]
    for cls in (pensyve.Pensyve, pensyve.AsyncPensyve):
        for name, method in {"__init__": cls.__init__, **public_methods(cls)}.items():
            lines += _signature(f"{cls.__name__}.{name}", method)
    for name, tool in TOOLS.items():
        lines += [f"tool {name} requires {tool.schema.get('required', [])}"]
        lines += _fields(f"tool {name} takes", tool.schema, tool.schema)
        result = reply_adapter(tool.request).json_schema(mode="serialization")
        lines += _fields(f"tool {name} gives", result, result)
    lines += [f"command {name} {flag}".strip() for name, flags in command_flags().items() for flag in ["", *flags]]
    lines += [f"setting {name}" for name in GatewaySettings.model_fields]
    for dialect in ("sqlite", "postgres"):
        lines += [
            f"migration {dialect} {name} {hashlib.sha256(sql.encode()).hexdigest()[:16]}"
            for name, sql in migrations(dialect)
        ]
    return sorted({*lines, *_routes()})


def _signature(name, method):
    for place, given in enumerate(list(inspect.signature(method).parameters.values())[1:]):
        position = f" at {place}" if given.kind is given.POSITIONAL_OR_KEYWORD else ""
        yield f"method {name} takes {given.name}{position}"
        if given.default is not given.empty:
            yield f"method {name} can do without {given.name}"
    yield f"method {name}"


def _routes():
    settings = GatewaySettings.load()
    spec = create_app(Access(LocalMemory(settings), settings)).openapi()
    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            name = f"route {method.upper()} {path}"
            yield name
            yield from (f"{name} takes {given['name']}" for given in route.get("parameters", []))
            for verb, body in (("takes", route.get("requestBody", {})), ("gives", route["responses"].get("200", {}))):
                yield from _fields(
                    f"{name} {verb}", body.get("content", {}).get("application/json", {}).get("schema", {}), spec
                )


def _fields(prefix, schema, root):
    """Field names and allowed values, two levels deep. What is inside `tuning` and `explain` is free to change."""
    if "$ref" in schema:
        target = root
        for part in schema["$ref"].split("/")[1:]:
            target = target[part]
        schema = target
    for inner in [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
        yield from _fields(prefix, inner, root)
    yield from (f"{prefix} = {value}" for value in schema.get("enum", []))
    for name, inner in schema.get("properties", {}).items():
        yield f"{prefix} {name}"
        if name not in ("tuning", "explain") and not prefix.endswith(
            ("memories", "conflicts", "history", "memory", "other")
        ):
            yield from _fields(f"{prefix} {name}", inner, root)


async def _fill(product):
    """One of everything that a store can hold."""
    async with connect(Settings.load(product.home, project="app"), product.project) as agent:
        await agent.warm_up()
        user = agent.acting(source="user")
        old = await agent.call(Remember(entity="js", fact="We install with npm", event_time="2026-01-05"))
        await agent.call(Remember(entity="js", fact="We install with pnpm", supersedes=old.id, event_time="2026-06-01"))
        await agent.call(Remember(entity="api", fact="The API listens on port 8080"))
        await agent.call(Remember(entity="api", fact="The API listens on port 9090"))
        await agent.call(Remember(entity="style", fact="部署前先运行migrate脚本", scope="user"))
        await agent.call(Remember(entity="ci", fact="Always run the linter", pinned=True))
        anchored = await agent.call(Remember(entity="auth", fact="Tokens are RS256", files=["auth.py::sign"]))
        await user.call(Approve(memory_id=anchored.id))
        await user.call(Remember(entity="git", fact="Never force-push to main", trigger="git push"))
        steps = await agent.call(Observe(about_entity="release", content="[procedural] Tag, then publish"))
        await agent.call(Observe(about_entity="release", content="The release went out", source_entity="agent"))
        await agent.call(EndEpisode(episode_id=steps.episode_id, outcome="success", used=[steps.id]))
        await agent.call(CreateEntity(name="billing", kind="service"))
        for request, fact in [(Forget, "Lunch is at noon"), (Reject, "Tests may be skipped"), (Erase, ERASED)]:
            await user.call(request(memory_id=(await agent.call(Remember(entity="misc", fact=fact))).id))
        await _converse(agent)


async def _converse(agent):
    """What the hooks leave."""
    cued = {"when": ["adding a discount"], "metadata": {"ticket": 17}, "files": ["billing/**/*.py"]}
    lesson = await agent.call(Remember(entity="billing", fact="Amounts are integer cents", **cued))
    await agent.call(Remember(entity="billing", fact="Amounts are integer cents"))
    cause = Cause(kind="prompt", text="Rename the billing page")
    await agent.call(LogInjection(event="UserPromptSubmit", characters=60, memory_ids=[lesson.id], cause=cause))
    await agent.acting(source="user").call(Feedback(memory_id=lesson.id, relevant=False))
    fix = "`pytest` failed with: No module named 'yaml'\nIt passed after this: ran `uv add pyyaml`."
    notes = [
        Note(kind="prompt", text="Never squash a merge. Add retries to the invoice uploader"),
        Note(kind="instruction", text="Never squash a merge."),
        Note(kind="fix", text=fix, program="pytest", signature="0123456789abcdef", repeat=2),
        Note(kind="answer", text="It now retries, because the bucket drops idle connections", files=["upload.py"]),
    ]
    work = Work(branch="retries", files=["upload.py"], tests="passed")
    await agent.call(Capture(conversation="first", notes=notes, work=work))
    assert (await agent.call(Withdraw(conversation="second", prompt="Squashing a merge is fine now"))).withdrawn


def main():
    folder = Path(__file__).parent / pensyve.__version__
    folder.mkdir()
    (folder / "surface.txt").write_text("\n".join(surface()) + "\n", encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(scratch, PENSYVE_PROJECT="app")
        (product.project / "auth.py").write_text(CODE, encoding="utf-8")
        anyio.run(_fill, product)
        product.cli("sync")
        shutil.copytree(product.project / ".pensyve/memories", folder / "shared")
        (folder / "export.jsonl").write_text(product.run("export").stdout, encoding="utf-8")
        (folder / "memory.db.gz").write_bytes(gzip.compress((product.home / "memory.db").read_bytes(), mtime=0))
    print(json.dumps(sorted(file.name for file in folder.iterdir())))


if __name__ == "__main__":
    main()
