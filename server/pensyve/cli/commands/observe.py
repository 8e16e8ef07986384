from typing import Annotated

from typer import Argument, Option

from pensyve.cli.output import print_json, print_written
from pensyve.cli.running import AsJson, ask, either
from pensyve.models.writes import Observe


def command(
    about_entity: Annotated[str, Option(help="What it is about.")],
    text: Annotated[str | None, Argument(help="What happened. Start with [procedural] for steps to repeat.")] = None,
    content: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    source_entity: Annotated[str | None, Option(help="Who said or did it.")] = None,
    episode_id: Annotated[str | None, Option(help="Its episode; one opens if none is given.")] = None,
    content_type: Annotated[str | None, Option(help="Such as text or code.")] = None,
    event_time: Annotated[str | None, Option(help="When it happened.")] = None,
    as_json: AsJson = False,
) -> None:
    """Record something that happened, or a procedure."""
    reply = ask(
        Observe,
        model=True,
        content=either("content", text, content),
        about_entity=about_entity,
        source_entity=source_entity,
        episode_id=episode_id,
        content_type=content_type,
        event_time=event_time,
    )
    (print_json if as_json else print_written)(reply)
