"""The manifests of the hosts whose hooks are commands, with this machine's Python and paths filled in.

Such a hook runs at every event, and going through uv would take longer than all the rest of it.
"""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from pensyve import __version__
from pensyve.errors import Unavailable
from pensyve.text.quoting import powershell_quoted

_BLANK = re.compile(r'"@([A-Z]+)@"')
_STAMP = ".generated"


def filled(template: Path, plugin: Path, host: str, options: Sequence[str] = ()) -> str:
    """The template with JSON in place of each `"@NAME@"`. `options` are for `launch.py send`."""
    # The launcher needs only the standard library, and this environment may be one in uv's cache.
    python: str = getattr(sys, "_base_executable")  # noqa: B009
    launcher, sockets = ["-I", "-S", str(plugin / "plugin/launch.py")], str(plugin.parent / "sockets")
    serve, send = [*launcher, "serve", host, sockets], [python, *launcher, "send", host, sockets]
    # A hook that fails must not stop the host, as some would let it.
    if sys.platform == "win32":
        words = map(powershell_quoted, (*send, "0", *options))
        hook = f"try {{ & {' '.join(words)} }} catch {{}}; exit 0"
    else:
        hook = " ".join([shlex.join(send), "$PPID", *options, "|| true"])
    values = {"VERSION": __version__, "PYTHON": python, "SERVE": serve, "SEND": send, "HOOK": hook}
    values["SKILLS"] = str(plugin / "skills")
    return _BLANK.sub(lambda blank: json.dumps(values[blank[1]]), template.read_text(encoding="utf-8"))


def write_folder(target: Path, plugin: Path, host: str, options: Sequence[str] = ()) -> None:
    """Replace `target` with the host's templates, filled in, and the skills."""
    templates = plugin / "plugin" / host
    remove_folder(target)
    try:
        target.mkdir(parents=True)
        (target / _STAMP).write_text("`pensyve setup` replaces this folder whole.\n", encoding="utf-8")
        shutil.copytree(plugin / "skills", target / "skills")
        for template in templates.rglob("*.json"):
            (file := target / template.relative_to(templates)).parent.mkdir(exist_ok=True)
            file.write_text(filled(template, plugin, host, options), encoding="utf-8")
    except OSError as error:
        raise Unavailable(f"cannot write {target}: {error}; mend that, then try again") from None


def remove_folder(target: Path) -> None:
    if not target.exists():
        return
    if not (target / _STAMP).exists():
        raise Unavailable(f"{target} was not written by `pensyve setup`; move or remove it, then try again")
    try:
        shutil.rmtree(target)
    except OSError as error:
        raise Unavailable(f"cannot remove {target}: {error}; mend that, then try again") from None


def can_start(python: str, arguments: Sequence[str]) -> bool:
    """Whether a manifest's Python and launcher are still there."""
    return all(Path(name).is_file() for name in (python, *(each for each in arguments if each.endswith("launch.py"))))
