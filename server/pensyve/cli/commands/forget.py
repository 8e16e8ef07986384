from typing import Annotated

from typer import Option

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, ask
from pensyve.models.fields import ID_PREFIX
from pensyve.models.trust import Forget


def command(
    memory_id: Annotated[str | None, Option(help="One memory.")] = None,
    entity: Annotated[str | None, Option(help="All of an entity's memories in this project.")] = None,
    reason: Annotated[str | None, Option(help="Why, for the memory's history.")] = None,
    as_json: AsJson = False,
) -> None:
    """Forget a memory or an entity. `restore` undoes it; `erase` is for good."""
    reply = ask(Forget, memory_id=memory_id, entity=entity, reason=reason)
    if as_json:
        print_json(reply)
    elif reply.snapshot_id:
        say(f"Forgot {reply.forgotten_count}. To undo: pensyve restore {reply.snapshot_id[:ID_PREFIX]}")
    else:
        say("That entity has no memories in this project; `pensyve inspect` lists those that do.")
