from rich.console import Console
from rich.progress import Progress

from pensyve.cli.output import print_json, say, warn
from pensyve.cli.running import AsJson, local_memory, run
from pensyve.client import Client
from pensyve.errors import Unavailable
from pensyve.models.upkeep import RebuildWords


def command(as_json: AsJson = False) -> None:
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
