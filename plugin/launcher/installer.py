"""Builds the server's environment with uv, from the versions in `constraints.txt`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from launcher.environment import PLUGIN, Environment, variables

_PYTHONS = ">=3.11,<3.15"
_STEP_SECONDS = 30 * 60
_KEEP_UNUSED_SECONDS = 30 * 24 * 3600


class InstallFailed(Exception):
    """Its message is the cause, on one line."""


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
    nowhere = subprocess.DEVNULL
    subprocess.run(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True, check=False)
    if not environment.is_ready():
        raise InstallFailed(environment.last_failure() or "the installer was interrupted")


def explain(environment: Environment, cause: str) -> str:
    retry = shlex.join(["uv", "run", "--script", str(PLUGIN / "plugin/launch.py"), "install"])
    if not environment.has_default_home:
        retry = f"PENSYVE_PATH={shlex.quote(str(environment.home))} {retry}"
    return (
        f"Pensyve could not install its server: {cause.rstrip('.')}. Check the network and that {environment.home} "
        f"is writable; the details are in {environment.log}. It tries again by itself, or run: {retry}"
    )


def adopt(environment: Environment) -> None:
    """Note that the environment is in use, and point `bin/pensyve` at it unless that runs a later version."""
    environment.marker.touch()
    script = _command_script(environment)
    if environment.command.exists():
        present = environment.command.read_bytes()
        named = [marker.parent.name for marker in _markers(environment) if os.fsencode(marker.parent.name) in present]
        if present == script or any(_version(name) > _version(environment.folder.name) for name in named):
            return
    environment.command.parent.mkdir(mode=0o700, exist_ok=True)
    draft = environment.command.with_name(f".pensyve-{os.getpid()}")
    draft.write_bytes(script)
    draft.chmod(0o700)
    draft.replace(environment.command)


def _build_or_note_failure(environment: Environment) -> None:
    try:
        with environment.log.open("w+b", buffering=0) as log:
            _build(environment, log)
    except (InstallFailed, OSError) as error:
        shutil.rmtree(environment.folder, ignore_errors=True)
        environment.failure_note.write_text(str(error), encoding="utf-8", errors="replace")
        raise
    adopt(environment)
    _remove_leftovers(environment)


def _build(environment: Environment, log: BinaryIO) -> None:
    uv = os.environ.get("UV") or shutil.which("uv")
    if not uv:
        raise InstallFailed("uv is not on the PATH")
    shutil.rmtree(environment.folder, ignore_errors=True)
    _run(log, uv, "venv", "--no-project", "--python", _PYTHONS, environment.folder)
    python = environment.program("python")
    # Paths are relative to the plugin's folder, because uv splits a constraints path at its spaces.
    pip = (uv, "pip", "install", "--python", python, "--constraints", "plugin/constraints.txt")
    # Without it, uv may reuse its build of this folder from before the source was edited.
    afresh = ("--reinstall-package", "pensyve-server")
    try:
        _run(log, *pip, *afresh, ".[gateway,postgres]")
    except InstallFailed:
        # Memory works without the extras, so one that has no wheel for this platform must not stop the install.
        _run(log, *pip, *afresh, ".")
        with suppress(InstallFailed):
            _run(log, *pip, ".[gateway]")
    # Proves the install, and compiles what a start needs, which would otherwise make the first hook late.
    modules = ("cli.commands.hook", "embedding.onnx_model", "hooks.handlers", "mcp.stdio", "memory.handlers")
    _run(log, python, "-I", "-c", "; ".join(f"import pensyve.{module}" for module in modules))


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
        raise InstallFailed(_cause(log.read().decode("utf-8", "replace")) or f"exit status {done.returncode}")


def _cause(output: str) -> str:
    """uv's error from its first word, or else the last line, which is where Python names an exception."""
    found = re.search(r"^(?:error:|\s*×)(.*)", output, re.MULTILINE | re.DOTALL)
    text = found[1] if found else output.strip().rpartition("\n")[2]
    return textwrap.shorten(re.sub(r"[│├╰─▶]", " ", text), 240, placeholder=" …")


def _command_script(environment: Environment) -> bytes:
    """A script rather than a link, so that it finds a home that is not the default one from any shell."""
    program, elsewhere = environment.program("pensyve"), not environment.has_default_home
    if sys.platform == "win32":
        setting = f'@if not defined PENSYVE_PATH set "PENSYVE_PATH={environment.home}"\r\n' if elsewhere else ""
        return os.fsencode(f'@setlocal\r\n{setting}@"{program}" %*\r\n')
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
