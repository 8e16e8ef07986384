import json
from typing import Annotated, Any

from typer import Argument, Option

from pensyve.cli.output import print_json, print_memories, say, warn
from pensyve.cli.running import AllProjects, AsJson, ask
from pensyve.errors import InvalidInput
from pensyve.models.fields import ID_PREFIX
from pensyve.models.reads import Grouped, Recall, Recalled, RecallGrouped


def command(
    query: Annotated[str, Argument(help="Plain words, an identifier or a pasted error.")],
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
    include_archived: Annotated[bool, Option("--include-archived", help="Also what has faded.")] = False,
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
        "include_archived": include_archived,
        "explain": explain,
        "tuning": _json(tuning) if tuning else None,
    }
    if grouped:
        (print_json if as_json else _print_groups)(
            ask(RecallGrouped, all_projects=all_projects, model=True, **arguments)
        )
    else:
        (print_json if as_json else _print)(ask(Recall, all_projects=all_projects, model=True, **arguments))


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InvalidInput(f'--tuning is not JSON ({error}); give an object, such as {{"mode": "lexical"}}') from None


def _print(reply: Recalled) -> None:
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
