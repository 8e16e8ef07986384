from typing import Annotated

from typer import Argument, Option

from pensyve.cli.output import print_json, print_written
from pensyve.cli.running import AsJson, ask
from pensyve.models.writes import Remember


def command(
    entity: Annotated[str, Argument(help="What the fact is about: a component, tool or person.")],
    fact: Annotated[str, Argument(help="The fact, worded to make sense alone.")],
    confidence: Annotated[float | None, Option(help="From 0 to 1; 0.8 if not given.")] = None,
    supersedes: Annotated[str | None, Option(help="Id of the memory that this corrects.")] = None,
    event_time: Annotated[str | None, Option(help="When it became true.")] = None,
    scope: Annotated[str | None, Option(help="project, or user: personal, in all projects.")] = None,
    pinned: Annotated[bool | None, Option(help="Show it in every conversation.")] = None,
    files: Annotated[
        list[str] | None, Option(metavar="<str>", help="Code that it describes: path or path::symbol. Repeatable.")
    ] = None,
    trigger: Annotated[str | None, Option(help="A command at which to show it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Store a fact."""
    reply = ask(
        Remember,
        model=True,
        entity=entity,
        fact=fact,
        confidence=confidence,
        supersedes=supersedes,
        event_time=event_time,
        scope=scope,
        pinned=pinned,
        files=files,
        trigger=trigger,
    )
    (print_json if as_json else print_written)(reply)
