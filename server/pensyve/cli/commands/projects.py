"""The `projects` command: which folders share memories, and changing that."""

from pathlib import Path
from typing import Annotated

import anyio
from typer import Argument, Context, Option, Typer

from pensyve.cli.output import print_json, print_table, say
from pensyve.cli.running import AsJson, ask, run
from pensyve.client.client import Client
from pensyve.client.project_settings import follow_projects
from pensyve.config import find_home
from pensyve.files import printable
from pensyve.models.projects import ListProjects, MergeProjects, Project, ProjectsChanged, SplitProject
from pensyve.models.status import Status

_ROOT_SHOWN = 12

projects = Typer(rich_markup_mode=None)


@projects.callback(invoke_without_command=True)
def listing(context: Context, as_json: AsJson = False) -> None:
    """List the projects, with the marks that they are known by. This folder's has a star."""
    if context.invoked_subcommand:
        return
    reply = ask(ListProjects)
    follow_projects(find_home(), reply.projects)
    if as_json:
        print_json(reply)
    else:
        rows = [("*" * project.current, project.memories, _described(project)) for project in reply.projects]
        print_table(["", "memories", "project"], rows)


@projects.command()
def merge(
    project: Annotated[str, Argument(help="A project's id, the start of it, or a path such as ../old.")],
    into: Annotated[str | None, Argument(help="The project that takes it in; by default, this folder's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make two projects one. `projects split` undoes it."""

    async def job(client: Client) -> ProjectsChanged:
        names = {"project": await _project_at(client, project), "into": into and await _project_at(client, into)}
        return await client.call(MergeProjects.parse(names))

    _report(run(job), as_json, "Merged {source} into {target}. `pensyve projects split {source}` undoes it.")


@projects.command()
def split(
    project: Annotated[str | None, Argument(help="A project that was merged into another.")] = None,
    entity: Annotated[list[str] | None, Option(metavar="NAME", help="Also take its memories. Repeatable.")] = None,
    memory_id: Annotated[list[str] | None, Option(metavar="ID", help="Also take this memory. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Undo a merge. With no project named, set this folder apart, with the memories that were written in it."""
    entities = [printable(name) for name in entity or []]
    reply = ask(SplitProject, project=project, entities=entities, memory_ids=memory_id)
    _report(reply, as_json, "Split {target} from {source}. `pensyve projects merge {target} {source}` joins them.")


async def _project_at(client: Client, name: str) -> str | None:
    """A bare name is an id, even if a folder has that name too."""
    folder = Path(name)
    if not ((folder.name != name or name == "..") and await anyio.Path(folder).is_dir()):
        return printable(name)
    return (await (await client.acting(project=None).at(Path.cwd() / folder)).call(Status())).project


def _report(reply: ProjectsChanged, as_json: bool, sentence: str) -> None:
    follow_projects(find_home(), reply.projects)
    if as_json:
        print_json(reply)
    else:
        say(sentence.format(source=reply.source, target=reply.target))


def _described(project: Project) -> str:
    def of_kind(kind: str) -> list[str]:
        return [mark.removeprefix(kind) for mark in project.marks if mark.startswith(kind)]

    facts = {
        "remote": of_kind("remote:"),
        "first commit": [root[:_ROOT_SHOWN] for root in of_kind("root:")],
        "folders": [str(len(folders))] if (folders := of_kind("folder:")) else [],
        "joined by": project.joined,
        "split from": project.split_from,
        "this folder also sees": project.also_sees,
    }
    return "\n".join([project.id, *(f"  {name}: {', '.join(values)}" for name, values in facts.items() if values)])
