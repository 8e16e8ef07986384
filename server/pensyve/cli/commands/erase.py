from typing import Annotated

from typer import Option, confirm

from pensyve.cli.output import plain, print_json, print_memories, say, warn
from pensyve.cli.running import AsJson, ask
from pensyve.client import at_terminal
from pensyve.errors import InvalidInput
from pensyve.models.reads import Inspect
from pensyve.models.trust import Erase


def command(
    memory_id: Annotated[str | None, Option(help="One memory, with every version and copy of it.")] = None,
    entity: Annotated[str | None, Option(help="All that is about an entity, or was said by it.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase for good, with all history, in every project. `forget` can be undone; this cannot."""
    if not yes:
        _confirm(Erase.parse({"memory_id": memory_id, "entity": entity}), can_ask=at_terminal() and not as_json)
    reply = ask(Erase, memory_id=memory_id, entity=entity)
    if as_json:
        print_json(reply)
        return
    say(f"Erased {reply.erased_count}.")
    for backup in reply.backups_not_reached:
        warn(f"a backup may still hold it: {backup}")
    warn(reply.notice)


def _confirm(request: Erase, *, can_ask: bool) -> None:
    if not can_ask:
        raise InvalidInput("erasing cannot be undone; add --yes to go ahead, or use `pensyve forget`")
    found = ask(Inspect, all_projects=True, memory_id=request.memory_id, entity=request.entity)
    if shown := found.history or found.memories:
        print_memories(shown)
    what = f"everything about {plain(request.entity)}" if request.entity else "this"
    confirm(f"Erase {what} for good, in every project, with its copies and what was derived from it?", abort=True)
