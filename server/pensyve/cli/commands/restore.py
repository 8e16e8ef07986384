from typing import Annotated

from typer import Argument

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, ask
from pensyve.models.trust import Restore


def command(
    target: Annotated[str, Argument(metavar="ID", help="A forget's snapshot id, or a rejected memory's id.")],
    as_json: AsJson = False,
) -> None:
    """Undo a forget or a reject."""
    reply = ask(Restore, all_projects=True, id=target)
    if as_json:
        print_json(reply)
    else:
        say(f"Restored {reply.restored_count}.")
