from pathlib import Path
from typing import Annotated

from typer import Argument

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, local_memory, run
from pensyve.files import printable


def command(file: Annotated[Path, Argument(help="A new file to write.")], as_json: AsJson = False) -> None:
    """Copy the whole store, safely, while servers run."""
    target = file.expanduser().absolute()
    run(lambda client: local_memory(client, "backup").store.backup(target))
    if as_json:
        print_json({"path": printable(target), "bytes": target.stat().st_size})
    else:
        say(f"Wrote {printable(target)} ({target.stat().st_size / 1e6:.1f} MB). `erase` does not reach this copy.")
