"""The commands that read memories."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from pensyve.cli.output import described, print_json, print_memories, print_table, say, warn
from pensyve.cli.running import AllProjects, AsJson, ask, either, json_option
from pensyve.models.fields import ID_PREFIX, is_id, local_day
from pensyve.models.memory import Recalled
from pensyve.models.reads import Grouped, Inspect, Inspected, Recall, RecallGrouped

Filters = Annotated[str | None, Option(help="Only memories whose metadata has each value of this JSON object.")]


def recall(
    query: Annotated[str, Argument(help="Plain words, an identifier or a pasted error. '*' lists the newest.")],
    entity: Annotated[str | None, Option(help="Only memories about this entity.")] = None,
    types: Annotated[
        list[str] | None, Option(metavar="<str>", help="Only these types, such as semantic,procedural.")
    ] = None,
    limit: Annotated[int | None, Option(help="How many, up to 100; 5 if not given.")] = None,
    min_confidence: Annotated[float | None, Option(help="Only memories at least this confident.")] = None,
    as_of: Annotated[str | None, Option(help="What was true then.")] = None,
    known_at: Annotated[str | None, Option(help="What the store believed then.")] = None,
    since: Annotated[str | None, Option(help="Only events from then on.")] = None,
    until: Annotated[str | None, Option(help="Only events up to then.")] = None,
    files: Annotated[
        list[str] | None, Option(metavar="<str>", help="Only memories tied to this path, folder or glob. Repeatable.")
    ] = None,
    filters: Filters = None,
    include_archived: Annotated[bool, Option("--include-archived", help="Also what has faded.")] = False,
    include_superseded: Annotated[bool, Option("--include-superseded", help="Also corrected versions.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show why each result ranked where it did.")] = False,
    tuning: Annotated[str | None, Option(help='A JSON object, such as {"mode": "lexical"}.')] = None,
    grouped: Annotated[bool, Option("--grouped", help="Group the results by episode.")] = False,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Search the memory."""
    arguments: dict[str, Any] = {
        "query": query,
        "entity": entity,
        "types": [name.strip() for names in types for name in names.split(",")] if types else None,
        "limit": limit,
        "min_confidence": min_confidence,
        "as_of": as_of,
        "known_at": known_at,
        "since": since,
        "until": until,
        "files": files,
        "filters": json_option("--filters", filters),
        "include_archived": include_archived,
        "include_superseded": include_superseded or None,
        "explain": explain,
        "tuning": json_option("--tuning", tuning, '{"mode": "lexical"}'),
    }
    model = query.strip() != "*"
    if grouped:
        (print_json if as_json else _print_groups)(
            ask(RecallGrouped, all_projects=all_projects, model=model, **arguments)
        )
    else:
        (print_json if as_json else _print_recalled)(ask(Recall, all_projects=all_projects, model=model, **arguments))


def _print_recalled(reply: Recalled) -> None:
    if reply.memories:
        print_memories(reply.memories)
    else:
        say("Nothing found. --all-projects looks beyond this project.")
    for pair in reply.contradictions:
        say(f"Conflict: {pair.newer[:ID_PREFIX]} may replace {pair.older[:ID_PREFIX]}; `pensyve review` settles it.")
    for memory in reply.memories:
        if memory.explain:
            say(f"{memory.id[:ID_PREFIX]}: {json.dumps(memory.explain, ensure_ascii=False)}")
    warn(reply.notice)


def _print_groups(reply: Grouped) -> None:
    for group in reply.groups:
        say(f"\nEpisode {group.session_id[:ID_PREFIX]}" if group.session_id else "\nOutside any episode")
        print_memories(group.memories)
    if not reply.groups:
        say("Nothing found.")
    warn(reply.notice)


def inspect(
    name: Annotated[str | None, Argument(help="An entity, to list its memories.")] = None,
    entity: Annotated[str | None, Option(help="The same as NAME.")] = None,
    memory_id: Annotated[str | None, Option(help="One memory, with its history.")] = None,
    memory_type: Annotated[str | None, Option(help="Only this type.")] = None,
    limit: Annotated[int | None, Option(help="How many, up to 100; 20 if not given.")] = None,
    cursor: Annotated[str | None, Option(help="Where the last page ended.")] = None,
    filters: Filters = None,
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
        filters=json_option("--filters", filters),
    )
    if as_json:
        print_json(reply)
    elif name and is_id(name) and not reply.memories:
        say(f"No entity has that name. For one memory: pensyve inspect --memory-id {name}")
    else:
        _print_inspected(reply)


def _print_inspected(reply: Inspected) -> None:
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
    if labels := reply.memories[0].metadata:
        say(f"\nMetadata: {json.dumps(labels, ensure_ascii=False)}")
    if reply.history and len(reply.history) > 1:
        say("\nHistory")
        print_table(
            ["id", "true from", "until", "memory"],
            [
                (
                    v.id[:ID_PREFIX],
                    local_day(v.event_time),
                    local_day(v.valid_until) if v.valid_until else "",
                    described(v),
                )
                for v in reply.history
            ],
        )
    say("\nChanges")
    print_table(
        ["time (UTC)", "id", "by", "change"],
        [(f"{e.at:%Y-%m-%d %H:%M}", (e.subject or "")[:ID_PREFIX], e.actor, e.action) for e in reply.events or []],
    )
