"""The commands that add memories and take them away."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from pensyve.cli.output import plain, print_json, print_memories, print_written, say, warn
from pensyve.cli.running import AsJson, ask, either, json_option, local_memory, run
from pensyve.client import at_terminal
from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.models.base import R, Request
from pensyve.models.fields import ID_PREFIX, is_id
from pensyve.models.status import Status
from pensyve.models.trust import Erase, Erased, EraseNamespace, Forget, PreviewErase, Restore
from pensyve.models.writes import Observe, Remember

Files = Annotated[
    list[str] | None, Option(metavar="<str>", help="Where it applies: path, path::symbol, folder or glob. Repeatable.")
]
When = Annotated[
    list[str] | None, Option(metavar="<str>", help="A task, symptom or question that should bring it up. Up to three.")
]
Metadata = Annotated[str | None, Option(help="A flat JSON object, by which --filters finds it.")]


def remember(
    entity: Annotated[str, Argument(help="What the fact is about: a component, tool or person.")],
    fact: Annotated[str, Argument(help="The fact, worded to make sense alone.")],
    confidence: Annotated[float | None, Option(help="From 0 to 1; 0.8 if not given.")] = None,
    supersedes: Annotated[str | None, Option(help="Id of the memory that this corrects.")] = None,
    event_time: Annotated[str | None, Option(help="When it became true.")] = None,
    scope: Annotated[str | None, Option(help="project, or user: personal, in all projects.")] = None,
    pinned: Annotated[bool | None, Option(help="Show it in every conversation.")] = None,
    files: Files = None,
    trigger: Annotated[str | None, Option(help="A command at which to show it.")] = None,
    when: When = None,
    metadata: Metadata = None,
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
        when=when,
        metadata=json_option("--metadata", metadata),
    )
    if as_json:
        print_json(reply)
    else:
        print_written(reply, replaced=supersedes)


def observe(
    about_entity: Annotated[str, Option(help="What it is about.")],
    text: Annotated[str | None, Argument(help="What happened. Start with [procedural] for steps to repeat.")] = None,
    content: Annotated[str | None, Option(help="The same as TEXT.")] = None,
    source_entity: Annotated[str | None, Option(help="Who said or did it.")] = None,
    episode_id: Annotated[str | None, Option(help="Its episode; one opens if none is given.")] = None,
    content_type: Annotated[str | None, Option(help="Such as text or code.")] = None,
    event_time: Annotated[str | None, Option(help="When it happened.")] = None,
    files: Files = None,
    when: When = None,
    metadata: Metadata = None,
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
        files=files,
        when=when,
        metadata=json_option("--metadata", metadata),
        event_time=event_time,
    )
    (print_json if as_json else print_written)(reply)


def forget(
    target: Annotated[str | None, Argument(metavar="[ID]", help="One memory.")] = None,
    memory_id: Annotated[str | None, Option(help="The same as ID.")] = None,
    entity: Annotated[str | None, Option(help="All of an entity's memories in this project.")] = None,
    reason: Annotated[str | None, Option(help="Why, for the memory's history.")] = None,
    as_json: AsJson = False,
) -> None:
    """Forget a memory or an entity. `restore` undoes it; `erase` is for good."""
    memory_id = either("memory-id", target, memory_id)
    if (memory_id is None) == (entity is None) or (target is not None and not is_id(target)):
        raise InvalidInput("give exactly one of a memory's id and --entity NAME")
    reply = ask(Forget, memory_id=memory_id, entity=entity, reason=reason)
    if as_json:
        print_json(reply)
    elif reply.snapshot_id:
        say(f"Forgot {reply.forgotten_count}. To undo: pensyve restore {reply.snapshot_id[:ID_PREFIX]}")
        warn(reply.notice)
    else:
        say("That entity has no memories in this project; `pensyve inspect` lists those that do.")
        warn(reply.notice)


def restore(
    target: Annotated[str | None, Argument(metavar="ID", help="A forget's snapshot id, or a memory's id.")] = None,
    backup: Annotated[
        Path | None, Option(metavar="FILE", help="Put this backup in the store's place. Hosts may stay open.")
    ] = None,
    merge: Annotated[bool, Option("--merge", help="Add the backup's memories to those stored now instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Bring back what was forgotten, rejected, or retired in review. Or restore a backup."""
    if (target is None) == (backup is None) or (merge and backup is None):
        raise InvalidInput("give either an ID or --backup FILE; --merge goes with --backup")
    if backup:
        (_merge_backup if merge else _restore_backup)(backup.expanduser().absolute(), as_json)
        return
    if target and target.endswith(".db"):
        raise InvalidInput(f"that is not an id; for a backup, run `pensyve restore --backup {shlex.quote(target)}`")
    reply = ask(Restore, all_projects=True, id=target)
    if as_json:
        print_json(reply)
    else:
        say(f"Restored {reply.restored_count}.")


def _restore_backup(backup: Path, as_json: bool) -> None:
    kept = run(lambda client: local_memory(client, "restore --backup").store.restore(backup))
    if as_json:
        print_json({"restored": printable(backup), "replaced": printable(kept) if kept else None})
        return
    say(f"Restored {printable(backup)}. Anything that was erased or revoked since that backup is back too.")
    if kept:
        name = shlex.quote(printable(kept))
        say(f"The store that it replaced is kept. To add its memories: pensyve restore --merge --backup {name}")


def _merge_backup(backup: Path, as_json: bool) -> None:
    # Imported here, since the other commands of this module have no use for it.
    from pensyve.transfer.export.restore import merge_backup

    report = run(lambda client: merge_backup(client, backup), model=True)
    if as_json:
        print_json(report)
    else:
        say(f"Added {report.imported:,} memories. Skipped {report.skipped:,} that are here already, or blocked.")


def erase(
    name: Annotated[str | None, Argument(help="With --namespace: which one, if not the one in use.")] = None,
    memory_id: Annotated[str | None, Option(help="One memory, with every version and copy of it.")] = None,
    entity: Annotated[str | None, Option(help="All that is about an entity, or was said by it.")] = None,
    namespace: Annotated[bool, Option("--namespace", help="Everything, of every project and user.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase for good, with all history, in every project. `forget` can be undone; this cannot."""
    if (memory_id, entity).count(None) != (2 if namespace else 1) or (name is not None and not namespace):
        raise InvalidInput("give exactly one of --memory-id, --entity and --namespace")
    if not yes and (as_json or not at_terminal()):
        raise InvalidInput("erasing cannot be undone; add --yes to go ahead, or use `pensyve forget`")
    if namespace:
        reply = _erase_namespace(EraseNamespace.parse({"name": name and printable(name)}), confirmed=yes)
    else:
        if not yes:
            _confirm(Erase.parse({"memory_id": memory_id, "entity": entity}))
        reply = ask(Erase, memory_id=memory_id, entity=entity)
    if as_json:
        print_json(reply)
        return
    say(f"Erased {reply.erased_count}.")
    for backup in reply.backups_not_reached:
        warn(f"a backup may still hold it: {backup}")
    warn(reply.notice)


def _erase_namespace(request: EraseNamespace, *, confirmed: bool) -> Erased:
    def call(asked: Request[R]) -> R:
        where = {"namespace": request.name} if request.name else {}
        return run(
            lambda client: client.backend.call(asked, client.caller.but(checkout=None, **where)), all_projects=True
        )

    if not confirmed:
        report = call(Status())
        request = request.but(name=request.name or report.namespace)
        say(f"You can see {report.stats.total_memories:,} memories there. Their history and other users' go too.")
        confirm(f"Erase the whole namespace {plain(request.name)} for good?", abort=True)
    return call(request)


def _confirm(request: Erase) -> None:
    found = ask(PreviewErase, memory_id=request.memory_id, entity=request.entity)
    if found.memories:
        print_memories(found.memories)
    if found.of_other_users:
        say(f"Other users' personal memories that go too: {found.of_other_users}.")
    what = f"everything about {plain(request.entity)}" if request.entity else "all this"
    confirm(f"Erase {what} for good, in every project?", abort=True)
