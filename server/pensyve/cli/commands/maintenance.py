"""The commands that keep the store in order."""

from pathlib import Path
from typing import Annotated

import anyio
from rich.console import Console
from rich.progress import Progress
from typer import Argument, Option

from pensyve.capture.learning import extract_now
from pensyve.cli.output import print_json, say, warn
from pensyve.cli.running import AsJson, ask, local_memory, run
from pensyve.client import Client
from pensyve.config import Settings
from pensyve.errors import Unavailable
from pensyve.files import printable
from pensyve.models.trust import Consolidate
from pensyve.models.upkeep import RebuildWords
from pensyve.store import open_store


def backup(file: Annotated[Path, Argument(help="A new file to write.")], as_json: AsJson = False) -> None:
    """Copy the whole store, safely, while servers run."""
    target = file.expanduser().absolute()
    run(lambda client: local_memory(client, "backup").store.backup(target))
    if as_json:
        print_json({"path": printable(target), "bytes": target.stat().st_size})
    else:
        say(f"Wrote {printable(target)} ({target.stat().st_size / 1e6:.1f} MB). `erase` does not reach this copy.")


def consolidate(as_json: AsJson = False) -> None:
    """Promote what recurs across episodes, and archive old turns. The server does this daily."""
    extracted = run(extract_now)
    reply = ask(Consolidate)
    if as_json:
        print_json(reply)
        return
    if extracted.episodes:
        say(f"Extracted {extracted.memories} memories from {extracted.episodes} episodes.")
    warn(extracted.problem)
    if extracted.capped:
        warn("the extractor has made today's calls; PENSYVE_EXTRACTOR_DAILY_CALLS sets how many")
    say(f"Promoted {reply.promoted}, decayed {reply.decayed}, archived {reply.archived}.")
    if reply.promoted:
        say("What was promoted waits for `pensyve review`.")


def reindex(as_json: AsJson = False) -> None:
    """Rebuild the search index from the stored memories, also after a change of model."""
    counts = run(_reindex)
    if as_json:
        print_json(counts)
    else:
        say(f"Indexed {counts['indexed']:,} memories; {counts['pending_vectors']:,} still wait for their vectors.")


async def _reindex(client: Client) -> dict[str, int]:
    memory = local_memory(client, "reindex")
    has_model = await client.fetch_model(progress=True)
    namespaces = await memory.store.repair_index()
    if namespaces is None:
        # Rebuilding drops the old vectors, which a mistyped model name must not cost.
        if not has_model:
            raise Unavailable(f"cannot load the model {memory.encoder.name}; check PENSYVE_MODEL and the network")
        namespaces = [client.caller.namespace]
    clients = [client.acting(namespace=namespace, checkout=None) for namespace in namespaces]
    with Progress(console=Console(stderr=True)) as bar:
        words = bar.add_task("Words", total=None)
        indexed = sum([(await each.call(RebuildWords())).done for each in clients])
        bar.update(words, total=indexed or 1, completed=indexed or 1)
        if has_model:
            vectors = bar.add_task("Vectors", total=indexed)
            for each in clients:
                await memory.fill_vectors(each.caller, lambda step: bar.advance(vectors, step.done))
    if not has_model:
        warn("the model is not available, so recall goes by words until it is")
    return {"indexed": indexed, "pending_vectors": 0 if has_model else indexed}


def migrate(
    grant: Annotated[
        list[str] | None, Option(metavar="ROLE", help="Let this role serve: it may read and change rows, and no more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Create or upgrade the Postgres schema, with its row-level security. Run it as the database's owner."""
    roles = grant or []
    applied = anyio.run(_migrate, Settings.load(), roles)
    if as_json:
        print_json({"applied": applied, "granted": roles})
        return
    say(f"Applied {', '.join(applied)}." if applied else "The schema is up to date.")
    for role in roles:
        say(f"The role {role} can serve.")


async def _migrate(settings: Settings, roles: list[str]) -> list[str]:
    store = open_store(settings)
    try:
        return await store.migrate(roles)
    finally:
        await store.close()
