"""Builds the server's environment with uv, from the versions in `constraints.txt`."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import BinaryIO

from launcher.environment import PLUGIN, Environment, variables

# Paths are relative to the plugin's folder, because uv splits a constraints path at its spaces.
PINS = ("--constraints", "plugin/constraints.txt")
WITHOUT_OPTIONAL = ("--overrides", "plugin/optional.txt")

_STEP_SECONDS = 30 * 60
_KEEP_UNUSED_SECONDS = 30 * 24 * 3600


class InstallFailed(Exception):
    """Its message is the cause, on one line."""


class NoWheel(InstallFailed):
    """A package has no build for this platform."""


def set_up(options: list[str]) -> int:
    """`pensyve setup` from a clone, in the one environment that the hosts will use too."""
    environment = Environment()
    if not environment.is_ready():
        # As bytes, since Windows gives a pipe a code page that may lack the letters of the user's name.
        sys.stdout.buffer.write(os.fsencode(f"Installing Pensyve in {environment.folder.parent} ...\n"))
        sys.stdout.buffer.flush()
    try:
        return install() or subprocess.call([environment.program("pensyve"), "setup", *options], env=variables())
    except KeyboardInterrupt:
        return 130


def install() -> int:
    """Build the environment unless it is there. A failure is noted beside it, and printed with its remedy."""
    environment = Environment()
    try:
        with environment.locked():
            if not environment.is_ready():
                _build_or_note_failure(environment)
            adopt(environment)
    except (InstallFailed, OSError) as error:
        print(explain(environment, str(error)), file=sys.stderr)
        return 1
    return 0


def install_detached(environment: Environment) -> None:
    """Wait for an install that outlives this process, so that a host's short run still gets one finished."""
    with environment.locked():
        if environment.is_ready():
            return
    command = [sys.executable, "-I", str(PLUGIN / "plugin/launch.py"), "install"]
    nowhere, flags = subprocess.DEVNULL, 0
    if sys.platform == "win32":
        # It has no sessions. A hidden console of its own keeps the host's Ctrl+C and closing from the install.
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    subprocess.call(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True, creationflags=flags)
    if not environment.is_ready():
        raise InstallFailed(environment.last_failure() or "the installer was interrupted")


def explain(environment: Environment, cause: str) -> str:
    retry = shlex.join(["uv", "run", "--script", str(PLUGIN / "plugin/launch.py"), "install"])
    if not environment.has_default_home and sys.platform == "win32":
        retry = f'$env:PENSYVE_PATH = "{environment.home}"; {retry}'
    elif not environment.has_default_home:
        retry = f"PENSYVE_PATH={shlex.quote(str(environment.home))} {retry}"
    return (
        f"Pensyve could not install its server: {cause.rstrip('.')}. Check the network and that {environment.home} "
        f"is writable; the details are in {environment.log}. It tries again by itself, or run: {retry}"
    )


def adopt(environment: Environment) -> None:
    """Note that the environment is in use, and point `bin/pensyve` at it unless that runs a later version."""
    environment.marker.touch()
    if environment.command.exists():
        present = environment.command.read_bytes()
        named = [marker.parent.name for marker in _markers(environment) if os.fsencode(marker.parent.name) in present]
        is_current = present == _command_script(environment, "pensyve")
        if is_current or any(_version(name) > _version(environment.folder.name) for name in named):
            return
    environment.command.parent.mkdir(mode=0o700, exist_ok=True)
    for name in ("pensyve-mcp", "pensyve"):
        draft = environment.command.with_name(f".pensyve-{os.getpid()}")
        draft.write_bytes(_command_script(environment, name))
        draft.chmod(0o700)
        draft.replace(environment.command.with_stem(name))


def pythons(system: str, machine: str, mac_version: str) -> str:
    """The versions of Python for which the packages have wheels on such a machine."""
    if system == "darwin" and (machine == "x86_64" or mac_version.startswith("13.")):
        return ">=3.11,<3.14"
    return ">=3.12,<3.15" if (system, machine) == ("win32", "ARM64") else ">=3.11,<3.15"


def _build_or_note_failure(environment: Environment) -> None:
    try:
        with environment.log.open("w+b", buffering=0) as log:
            if not environment.is_built():
                _build(environment, log)
                environment.marker.touch()
            if environment.lacks_postgres():
                _add(environment, log, ".[postgres]")
                environment.postgres_marker.touch()
    except (InstallFailed, OSError) as error:
        if not environment.is_built():
            shutil.rmtree(environment.folder, ignore_errors=True)
        environment.failure_note.write_text(str(error), encoding="utf-8", errors="replace")
        raise
    adopt(environment)
    _remove_leftovers(environment)


def _build(environment: Environment, log: BinaryIO) -> None:
    shutil.rmtree(environment.folder, ignore_errors=True)
    versions = pythons(sys.platform, platform.machine(), platform.mac_ver()[0])
    _run(log, _uv(), "venv", "--no-project", "--python", versions, environment.folder)
    # Without it, uv may reuse its build of this folder from before the source was edited.
    _add(environment, log, "--reinstall-package", "pensyve-server", ".[gateway]")
    python = environment.program("python")
    # Proves the install, and compiles what a start needs, which would otherwise make the first hook late.
    modules = ("cli.commands.hook", "embedding.onnx_model", "hooks.handlers", "mcp.stdio", "memory.handlers")
    _run(log, python, "-I", "-c", "; ".join(f"import pensyve.{module}" for module in modules))


def _add(environment: Environment, log: BinaryIO, *arguments: str) -> None:
    # A user's own setting may be symbolic links, which `uv cache clean` would break.
    command = (_uv(), "pip", "install", "--python", environment.program("python"), "--link-mode", "hardlink", *PINS)
    try:
        _run(log, *command, *arguments)
    except NoWheel:
        _run(log, *command, *WITHOUT_OPTIONAL, *arguments)


def _uv() -> str:
    if uv := os.environ.get("UV") or shutil.which("uv"):
        return uv
    raise InstallFailed("uv is not on the PATH")


def _run(log: BinaryIO, *command: str | Path) -> None:
    start = log.tell()
    try:
        done = subprocess.run(
            command,
            cwd=PLUGIN,
            env=variables() | {"UV_NO_PROGRESS": "1", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            timeout=_STEP_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InstallFailed(f"a step took more than {_STEP_SECONDS // 60} minutes") from None
    if done.returncode:
        log.seek(start)
        output = log.read().decode("utf-8", "replace")
        failure = NoWheel if "No solution found" in output else InstallFailed
        raise failure(_cause(output) or f"exit status {done.returncode}")


def _cause(output: str) -> str:
    """uv's error from its first word, or else the last line, which is where Python names an exception."""
    found = re.search(r"^(?:error:|\s*×)(.*)", output, re.MULTILINE | re.DOTALL)
    text = found[1] if found else output.strip().rpartition("\n")[2]
    return textwrap.shorten(re.sub(r"[│├╰─▶]", " ", text), 240, placeholder=" …")


def _command_script(environment: Environment, name: str) -> bytes:
    """A script rather than a link, so that it finds a home that is not the default one from any shell."""
    program, elsewhere = environment.program(name), not environment.has_default_home
    if sys.platform == "win32":
        # cmd reads a script in the console's code page, so the home's name, which may have any letters, is left out.
        setting = '@if not defined PENSYVE_PATH for %%h in ("%~dp0..") do @set "PENSYVE_PATH=%%~fh"\r\n' * elsewhere
        return f'@setlocal\r\n{setting}@"%~dp0..\\{program.relative_to(environment.home)}" %*\r\n'.encode()
    setting = f'[ -n "$PENSYVE_PATH" ] || export PENSYVE_PATH={shlex.quote(str(environment.home))}\n'
    return os.fsencode(f'#!/bin/sh\n{setting if elsewhere else ""}exec {shlex.quote(str(program))} "$@"\n')


def _markers(environment: Environment) -> list[Path]:
    return list(environment.folder.parent.glob(f"*/{environment.marker.name}"))


def _version(folder_name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder_name.rpartition("-")[0])]


def _remove_leftovers(environment: Environment) -> None:
    """Earlier environments stay for a month after their last start, since the other host may still be on one."""
    for note in environment.folder.parent.glob("*.failed"):
        note.unlink(missing_ok=True)
    command = environment.command.read_bytes()
    for folder in environment.folder.parent.glob("*-*/"):
        if not (folder / environment.marker.name).exists():  # An install that was interrupted.
            shutil.rmtree(folder, ignore_errors=True)
    for marker in _markers(environment):
        if (
            time.time() - marker.stat().st_mtime > _KEEP_UNUSED_SECONDS
            and os.fsencode(marker.parent.name) not in command
        ):
            shutil.rmtree(marker.parent, ignore_errors=True)
