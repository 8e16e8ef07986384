from typing import Annotated

from typer import Argument, Option

from pensyve.cli.output import described, print_json, print_memories, print_table, say
from pensyve.cli.running import AllProjects, AsJson, ask, either
from pensyve.models.fields import ID_PREFIX
from pensyve.models.reads import Inspect, Inspected


def command(
    name: Annotated[str | None, Argument(help="An entity, to list its memories.")] = None,
    entity: Annotated[str | None, Option(help="The same as NAME.")] = None,
    memory_id: Annotated[str | None, Option(help="One memory, with its history.")] = None,
    memory_type: Annotated[str | None, Option(help="Only this type.")] = None,
    limit: Annotated[int | None, Option(help="How many, up to 100; 20 if not given.")] = None,
    cursor: Annotated[str | None, Option(help="Where the last page ended.")] = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """List the entities, an entity's memories, or one memory's history."""
    reply = ask(
        Inspect,
        all_projects=all_projects,
        entity=either("entity", name, entity),
        memory_id=memory_id,
        memory_type=memory_type,
        limit=limit,
        cursor=cursor,
    )
    (print_json if as_json else _print)(reply)


def _print(reply: Inspected) -> None:
    if reply.history:
        _print_story(reply)
    elif reply.entities:
        print_table(["memories", "entity"], [(entity.memories, entity.name) for entity in reply.entities])
    elif reply.memories:
        print_memories(reply.memories)
    else:
        say("No memories here. --all-projects looks beyond this project.")
    if reply.needs_review:
        say("\nSome memories need a look: run `pensyve review`.")
    if reply.next_cursor:
        say(f"\nThere are more: add --cursor {reply.next_cursor}")


def _print_story(reply: Inspected) -> None:
    print_memories(reply.memories, whole=True)
    if reply.history and len(reply.history) > 1:
        say("\nHistory")
        print_table(
            ["id", "true from", "until", "memory"],
            [
                (v.id[:ID_PREFIX], v.event_time.date(), v.valid_until.date() if v.valid_until else "", described(v))
                for v in reply.history
            ],
        )
    say("\nChanges")
    print_table(
        ["time (UTC)", "id", "by", "change"],
        [(f"{e.at:%Y-%m-%d %H:%M}", (e.subject or "")[:ID_PREFIX], e.actor, e.action) for e in reply.events or []],
    )
