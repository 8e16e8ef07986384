from typing import Annotated

from typer import Argument

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, ask
from pensyve.models.fields import ID_PREFIX
from pensyve.models.trust import Reject


def command(memory_id: Annotated[str, Argument(metavar="ID", help="A memory's id.")], as_json: AsJson = False) -> None:
    """Reject a memory as wrong, and block its text from being stored again."""
    reply = ask(Reject, all_projects=True, memory_id=memory_id)
    if as_json:
        print_json(reply)
    else:
        say(f"Rejected. To undo: pensyve restore {reply.id[:ID_PREFIX]}")
