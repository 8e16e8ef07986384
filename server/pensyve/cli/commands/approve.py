from typing import Annotated

from typer import Argument

from pensyve.cli.output import print_json, print_memories, say
from pensyve.cli.running import AsJson, ask
from pensyve.client import at_terminal
from pensyve.errors import NotAllowed
from pensyve.models.trust import Approve


def command(memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")], as_json: AsJson = False) -> None:
    """Approve a memory, so that it counts as a rule. Needs a terminal."""
    if not at_terminal():
        raise NotAllowed("only a person can approve; run this in a terminal, or use `pensyve ui`")
    reply = ask(Approve, all_projects=True, memory_id=memory_id)
    if as_json:
        print_json(reply)
    else:
        say("Approved.")
        print_memories([reply])
