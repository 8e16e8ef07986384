import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from pensyve.cli.commands import import_
from pensyve.cli.output import say
from pensyve.client import at_terminal
from pensyve.config import Settings, default_home
from pensyve.embedding import Embedder
from pensyve.errors import PensyveError, Unavailable
from pensyve.files import printable
from pensyve.hosts.installer import Installer
from pensyve.hosts.plugin_copy import build_environment, copy_plugin
from pensyve.hosts.round_trip import prove_round_trip
from pensyve.hosts.table import HOSTS, installers


def command(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Link the command and import history unasked.")] = False,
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
    if not hosts:
        programs = " nor ".join(f"`{host.name}`" for host in HOSTS)
        setup.to_do.append(
            f"Neither {programs} is on the PATH. Install one and run setup again, "
            f"or give another MCP client this server: {shlex.quote(str(_own_program('pensyve-mcp')))} --stdio"
        )
    with setup.step("Trying the server"):
        prove_round_trip(setup.settings, plugin if built else None)
        _report("ok", "The server remembered and recalled over stdio.")
    if built:
        setup.offer_link()
    if hosts:
        setup.offer_import()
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
            _report("note", f"Recall goes by words only for now: {error}")
        else:
            _report("ok", f"The model {self.settings.model} is ready.")

    def build(self, plugin: Path) -> bool:
        with self.step("Building the plugin's environment"):
            build_environment(plugin, self.settings.path)
            self._command = self.settings.command
            _report("ok", f"The plugin's server is installed in {self.settings.path / 'envs'}.")
            return True
        return False

    def install(self, host: Installer, plugin: Path) -> None:
        with self.step(f"Installing the plugin in {host.title}"):
            _report("ok", f"{host.title} has {host.plugin}, from {host.install(plugin)}.")
            if remedy := host.approval_needed():
                self.to_do.append(f"Nothing is injected or captured in {host.title} until you {remedy}.")

    def offer_link(self) -> None:
        target, link = self.settings.path / "bin/pensyve", Path.home() / ".local/bin/pensyve"
        if link.exists():
            if link.resolve() not in (target.resolve(), _own_program("pensyve").resolve()):
                _report("note", f"{link} is another program, and is left alone. Pensyve's command is {target}.")
                return
        elif self._agrees(f"Put `pensyve` on your path, as {link}?"):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)  # A link whose target is gone.
            link.symlink_to(target)
            _report("ok", f"{link} is the command.")
        else:
            self.to_do.append(f"To put `pensyve` on your path, run: {_link_command(target, link)}")
            return
        if str(link.parent) in os.get_exec_path():
            self._command = "pensyve"
        else:
            self.to_do.append(f"Add {link.parent} to your PATH, to have the `pensyve` command.")

    def offer_import(self) -> None:
        if self._agrees("Import your earlier conversations and memory files from the hosts?"):
            try:
                import_.command(hosts=True)
            except PensyveError as error:
                self._fail(error)
        else:
            self.to_do.append(f"To start with your hosts' history, run: {self._command} import --hosts")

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
        _report("failed", str(error))

    def _agrees(self, question: str) -> bool:
        return self._yes or (at_terminal() and typer.confirm(printable(question), default=True))


def _report(state: str, text: str) -> None:
    say(f"{state:<7}{printable(text)}")


def _link_command(target: Path, link: Path) -> str:
    return f"{shlex.join(['mkdir', '-p', str(link.parent)])} && {shlex.join(['ln', '-sf', str(target), str(link)])}"


def _own_program(name: str) -> Path:
    return Path(shutil.which(name, path=Path(sys.executable).parent) or name)
