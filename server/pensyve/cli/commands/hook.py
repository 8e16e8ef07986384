from typing import Annotated

from typer import Option

from pensyve.cli.hook_process import answer_stdin


def command(
    host: Annotated[str | None, Option(help="The host that sends it; otherwise its shape says.")] = None,
) -> None:
    """Answer a host's hook event, read as JSON from stdin. Always exits with 0."""
    answer_stdin(host)
