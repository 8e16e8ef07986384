import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pensyve.cli.commands import config, import_
from pensyve.cli.output import report_step, say
from pensyve.client import at_terminal
from pensyve.config import Settings, default_home
from pensyve.embedding import Embedder
from pensyve.errors import PensyveError, Unavailable
from pensyve.files import printable
from pensyve.hosts.command_link import CommandLink
from pensyve.hosts.installer import Installer
from pensyve.hosts.plugin_copy import build_environment, copy_plugin
from pensyve.hosts.round_trip import prove_round_trip
from pensyve.hosts.table import HOSTS, installers
from pensyve.transfer.repository_notes import repository_notes
from pensyve.workspace.project import top_of


def command(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept the link and the imports unasked.")] = False,
) -> None:
    """Fetch the model, install the plugin in each host, and prove that it works. Safe to repeat."""
    setup = _Setup(Settings.load(), yes)
    hosts = installers()
    setup.fetch_model()
    plugin = copy_plugin(setup.settings.path / "marketplace")
    built = setup.build(plugin)
    for host in hosts:
        setup.install(host, plugin)
    if not shutil.which("uv"):
        setup.to_do.append("Install uv, or put it on your PATH: the hosts start the plugin with it.")
    if not hosts and built:
        programs = ", ".join(f"`{host.name}`" for host in HOSTS)
        server = shlex.quote(str(CommandLink(setup.settings.path).server))
        setup.to_do.append(
            f"None of {programs} is on the PATH. Install one and run setup again, "
            f"or give another MCP client this server: {server} --stdio"
        )
    with setup.step("Trying the server"):
        prove_round_trip(setup.settings, plugin if built else None)
        report_step("ok", "The server remembered and recalled over stdio.")
    if built:
        setup.offer_link()
    if hosts:
        setup.offer_import()
    setup.offer_repository()
    if any(host.can_extract and shutil.which(host.name) for host in HOSTS):
        setup.offer_extractor()
    setup.finish()


class _Setup:
    """A step that fails is reported, and the others still run."""

    def __init__(self, settings: Settings, yes: bool) -> None:
        self.settings = settings
        self.to_do: list[str] = []
        self._yes = yes
        self._failed = False
        self._command = settings.command

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        try:
            with Console().status(doing):
                yield
        except Unavailable as error:
            self._fail(error)

    def fetch_model(self) -> None:
        if self.settings.url:
            return  # The gateway has the model.
        try:
            Embedder(self.settings.model).load(download=True, progress=True)
        except Unavailable as error:
            report_step("note", f"Recall goes by words only for now: {error}")
        else:
            report_step("ok", f"The model {self.settings.model} is ready.")

    def build(self, plugin: Path) -> bool:
        with self.step("Building the plugin's environment"):
            build_environment(plugin, self.settings.path)
            self._command = self.settings.command
            report_step("ok", f"The plugin's server is installed in {self.settings.path / 'envs'}.")
            return True
        return False

    def install(self, host: Installer, plugin: Path) -> None:
        with self.step(f"Installing the plugin in {host.title}"):
            report_step("ok", f"{host.title} has {host.plugin}, from {host.install(plugin)}.")
            if remedy := host.approval_needed():
                self.to_do.append(f"Nothing is injected or captured in {host.title} until you {remedy}.")

    def offer_link(self) -> None:
        link = CommandLink(self.settings.path)
        if link.path.exists():
            if not link.is_made() and link.path.resolve() != _own_program("pensyve").resolve():
                report_step("note", f"{link.path} is another program, and is left alone. Pensyve's is {link.target}.")
                return
        elif self._agrees(f"Put `pensyve` on your path, as {link.path}?"):
            try:
                link.make()
            except Unavailable as error:
                self._fail(error)
                return
            report_step("ok", f"{link.path} is the command.")
        else:
            self.to_do.append(f"To have the `pensyve` command, add {link.target.parent} to your PATH.")
            return
        if link.path.parent in map(Path, os.get_exec_path()):
            self._command = "pensyve"
        else:
            self.to_do.append(f"Add {link.path.parent} to your PATH, to have the `pensyve` command.")

    def offer_import(self) -> None:
        if self._agrees("Import your earlier conversations and memory files from the hosts?"):
            try:
                import_.command(hosts=True)
            except PensyveError as error:
                self._fail(error)
        else:
            self.to_do.append(f"To start with your hosts' history, run: {self._command} import --hosts")

    def offer_repository(self) -> None:
        root = top_of(Path.cwd())
        # The README runs setup in a clone of Pensyve, which is not the project that the user works on.
        if root is None or (root / "server/pensyve/bundle.py").is_file():
            self.to_do.append(
                f"To learn from a repository's history, run there: {self._command} import --git. "
                "Setup, run there, also finds its decision records and rule files."
            )
            return
        try:
            paths = [Path(os.path.relpath(root / path)) for path in repository_notes(root)]
            files = f", and its decision records and rule files ({len(paths):,})" if paths else ""
            if self._agrees(f"Import the reverts and explained commits of {root}{files}?"):
                import_.command(paths, git=True)
            else:
                command = shlex.join(["import", "--git", *map(str, _shortened(paths))])
                self.to_do.append(f"To start with this repository's history{files}, run: {self._command} {command}")
        except PensyveError as error:
            self._fail(error)

    def offer_extractor(self) -> None:
        """`--yes` does not choose it: a script must not start to spend someone's quota."""
        if self.settings.extractor or self.settings.extractor_model:
            return
        offer = (
            "your own host draw lessons from finished conversations, in the background. It needs no key, but spends"
            f" your quota: up to {self.settings.extractor_daily_calls} calls a day"
        )
        if not self._yes and at_terminal() and typer.confirm(f"Pensyve can have {offer}. Turn that on?", default=False):
            config.change(self.settings.path, "extractor", "host", None)
            report_step("ok", f"The host is the extractor. `{self._command} config set extractor off` stops it.")
            self.to_do.append(f"To have it read older conversations too, after an estimate, run: {self._command} learn")
        else:
            self.to_do.append(f"You can have {offer}. To turn that on, run: {self._command} config set extractor host")

    def finish(self) -> None:
        if self.settings.path != default_home():
            self.to_do.append(f"Start the hosts with PENSYVE_PATH={shlex.quote(str(self.settings.path))} too.")
        if self.to_do:
            say("\nLeft for you:")
        for task in self.to_do:
            say(f"- {printable(task)}")
        if self._failed:
            raise Unavailable("setup is not complete; mend what failed above, then run it again")

    def _fail(self, error: PensyveError) -> None:
        self._failed = True
        report_step("failed", str(error))

    def _agrees(self, question: str) -> bool:
        return self._yes or (at_terminal() and typer.confirm(printable(question), default=True))


def _shortened(paths: list[Path]) -> list[Path]:
    """A folder stands for its files, if they are all that it holds but an index or a template."""
    counts = Counter(path.parent for path in paths)
    whole = {folder for folder, count in counts.items() if count > 2 and count + 2 >= len(list(folder.iterdir()))}
    return list(dict.fromkeys(path.parent if path.parent in whole - {Path()} else path for path in paths))


def _own_program(name: str) -> Path:
    return Path(shutil.which(name, path=Path(sys.executable).parent) or name)
