"""The commands that a shell line runs."""

import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from pensyve.capture import powershell

Words = tuple[str, ...]

# Programs that run their arguments as a command, each with those of its own options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s",
    "exec": "-a",
    "npx": "-p --package -w --workspace",
    "npm exec": "-p --package -w --workspace",
    "uv run": "--with --with-editable --with-requirements -p --python --project --directory --package --extra "
    "--group --only-group --no-group --env-file --index",
    "uvx": "--from --with -p --python",
    "uv tool run": "--from --with -p --python",
    "pipx run": "--spec --python",
    "conda run": "-n --name -p --prefix --cwd",
    "mamba run": "-n --name -p --prefix",
    "micromamba run": "-n --name -p --prefix",
    "pixi run": "-e --environment",
    "dotenv": "-e -f",
    "coverage run": "--source --rcfile",
    "docker exec": "-e --env -u --user -w --workdir",
    "docker compose exec": "-e --env -u --user -w --workdir",
    "docker compose run": "-e --env -u --user -w --workdir -v --volume -p --name",
    **dict.fromkeys("command builtin nohup setsid caffeinate xvfb-run cross-env corepack bunx pnpx".split(), ""),
    **dict.fromkeys(("bun x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec", "go tool"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run"), ""),
}
# These take one operand of their own (a duration, a container) before the command.
_ONE_OPERAND = {"timeout", "docker exec", "docker compose exec", "docker compose run"}
# Options that come before a subcommand and take a value, as in `git -C api push`.
_GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "docker": "-H -c -f -p --host --context --config --file --project-name --profile --env-file",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster --user --server",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "npm": "-w -C --workspace --prefix",
    "pnpm": "-F -C --filter --dir",
    "yarn": "--cwd",
    "make": "-C -f -j --directory --file",
    "uv": "--project --directory",
    "poetry": "-C -P --directory --project",
    "go": "-C",
    "gh": "-R --repo",
    "aws": "--profile --region --endpoint-url --output",
}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_QUOTING = re.compile(r"""["'\\]""")
_DEEPEST = 8
# A line is read up to the first of these limits. The grammar's time or memory is quadratic in pipes and here-documents.
_LONGEST_LINE = 64_000
_MOST_OF = {"|": 1_000, "<<": 100}
_MOST_COMMANDS = 500
_PARSING_SECONDS = 0.25
_LONGEST_TEXT = 4_000
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


@dataclass(frozen=True)
class Command:
    """One simple command. `forms` runs from as typed to innermost: `sudo npx tsc`, `npx tsc`, `tsc`."""

    forms: tuple[Words, ...]
    text: str
    unquoted: Words = ()
    """The arguments that have no quotes or escapes, and so are the shell's to expand."""
    writes: Words = ()
    """The files that its output is sent to."""
    masked: bool = False
    """Whether the line can exit with 0 though this command failed, as in `pytest | tail`."""
    substituted: bool = False
    """Whether it only supplies another command's argument, as in `$(date)`."""

    @property
    def words(self) -> Words:
        return self.forms[-1]

    @property
    def program(self) -> str:
        return self.words[0]


@lru_cache(maxsize=128)
def commands(line: str) -> tuple[Command, ...]:
    """Every simple command in `line`, in order. Quoted text, comments and here-documents hold none."""
    return tuple(islice(_commands(line[:_LONGEST_LINE], 0), _MOST_COMMANDS))


def _commands(line: str, depth: int, in_powershell: bool = False) -> Iterator[Command]:
    in_powershell = in_powershell or powershell.is_powershell(line)
    for command in _powershell_commands(line) if in_powershell else _simple_commands(line):
        forms = [_named(command.words)]
        while len(forms) < _DEEPEST and (inner := _unwrapped(forms[-1])):
            forms.append(_named(inner))
        if in_powershell and (posix := powershell.as_posix(forms[-1])):
            forms.append(posix)
        for_powershell = powershell.script_of(forms[-1])
        script = (for_powershell or _script(forms[-1])) if depth < _DEEPEST else None
        nested = list(islice(_commands(script, depth + 1, bool(for_powershell)), _MOST_COMMANDS)) if script else []
        for each in nested:
            yield replace(each, forms=(*forms[:-1], *each.forms), masked=each.masked or command.masked)
        if not nested:
            yield replace(command, forms=tuple(forms))


def operands(words: Words) -> Words:
    """The subcommands and other arguments that are not options."""
    return tuple(word.removeprefix("./") for word in from_subcommand(words) if not word.startswith("-"))


def from_subcommand(words: Words) -> Words:
    """The arguments after the program's global options: `push -f` of `git -C api push -f`."""
    return words[_after_options(words, 1, _GLOBAL_OPTIONS.get(words[0], "")) :]


def _after_options(words: Words, index: int, valued: str) -> int:
    while index < len(words) and words[index].startswith(("-", "+")):
        index += 2 if words[index] in valued.split() else 1
    return index


def _unwrapped(words: Words) -> Words:
    """The command that a wrapper or runner is given, or nothing."""
    if words[0] == "python":
        start = _after_options(words, 1, "-W -X")
        return words[start:] if "-m" in words[:start] else ()
    if words[:2] in (("command", "-v"), ("command", "-V")):
        return ()
    name, index = words[0], 1
    while name not in _WRAPPERS:
        index = _after_options(words, index, _GLOBAL_OPTIONS.get(words[0], ""))
        if index >= len(words) or name.count(" ") == 2:
            return ()
        name, index = f"{name} {words[index]}", index + 1
    index = _after_options(words, index, _WRAPPERS[name]) + (name in _ONE_OPERAND)
    while index < len(words) and _ASSIGNMENT.match(words[index]):
        index += 1
    return words[index:]


def _script(words: Words) -> str | None:
    if words[0] == "eval":
        return " ".join(words[1:])
    start = _after_options(words, 1, "-o -O")
    if (
        words[0] in _SHELLS
        and start < len(words)
        and any(re.fullmatch(r"-[abd-z]*+c[a-z]*+", w) for w in words[:start])
    ):
        return words[start]
    return None


def _named(words: Words) -> Words:
    """The same words with the program under its plain name: no folder, extension or version."""
    program = re.sub(r"(?<=.)@[\w.^~-]+$|\.(?:exe|cmd)$", "", words[0]).rpartition("/")[2]
    return (re.sub(r"^(python|pip)[\d.]+$", r"\1", program), *words[1:])


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _powershell_commands(line: str) -> Iterator[Command]:
    for each in powershell.invocations(line):
        yield Command((each.words,), each.text[:_LONGEST_TEXT], (), each.writes, each.masked, each.substituted)


def _simple_commands(line: str) -> Iterator[Command]:
    for mark, most in _MOST_OF.items():
        line = mark.join(line.split(mark, most + 1)[: most + 1])
    source = line.encode("utf-8", "replace")
    # Each node comes with the redirections that apply to it, and with whether it is masked and substituted.
    pending: list[tuple[Node, list[Node], bool, bool]] = [(_parsed(source), [], False, False)]
    while pending:
        node, redirects, masked, substituted = pending.pop()
        if node.type == "redirected_statement":
            redirects = node.children_by_field_name("redirect")
        children = [child for child in node.named_children if child.type != "comment"]
        inside, masks = node.type in _SUBSTITUTIONS, _masks_all_but_last(node)
        for child in reversed(children):
            is_last = child == children[-1]
            redirected = child == children[0] if node.type == "redirected_statement" else is_last and not inside
            hidden = masked or inside or (masks and not is_last)
            pending.append((child, redirects if redirected else [], hidden, substituted or inside))
        if parts := _parts(node, redirects):
            texts = [_text(part, source) for part in parts]
            if (words := tuple(map(_word, texts)))[0]:
                unquoted = tuple(text for text in texts[1:] if not _QUOTING.search(text))
                yield Command((words,), _text(node, source), unquoted, _written(redirects, source), masked, substituted)


def _parsed(source: bytes) -> Node:
    """Recovering from thousands of syntax errors is quadratic too, so the input ends when the time is used up."""
    deadline = time.thread_time() + _PARSING_SECONDS

    def read(offset: int, _: object) -> bytes:
        return source[offset : offset + 256] if time.thread_time() < deadline else b""

    return Parser(_language()).parse(read).root_node


def _masks_all_but_last(node: Node) -> bool:
    if node.type == "list":
        return any(child.type == "||" for child in node.children)
    return node.type in ("pipeline", "program", "subshell", "compound_statement")


def _parts(node: Node, redirects: list[Node]) -> list[Node]:
    """The words of a simple command, or nothing for any other node."""
    if node.type in ("declaration_command", "unset_command"):
        return node.children
    if node.type != "command" or not (name := node.child_by_field_name("name")):
        return []
    # In `git 2>/dev/null push` the grammar files `push` under the redirection.
    strays = [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]
    return [name, *node.children_by_field_name("argument"), *strays]


def _written(redirects: list[Node], source: bytes) -> Words:
    # What follows a here-document's marker is filed under it.
    redirects = [*redirects, *(inner for outer in redirects for inner in outer.children_by_field_name("redirect"))]
    outputs = (each for each in redirects if re.match(r"[1&]?>>?(?!&)", _text(each, source)))
    names = (_word(_text(word, source)) for each in outputs for word in each.children_by_field_name("destination")[:1])
    return tuple(name for name in names if not name.startswith("/dev/"))


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : min(node.end_byte, node.start_byte + _LONGEST_TEXT)].decode("utf-8", "replace")


def _word(text: str) -> str:
    if not _QUOTING.search(text):
        return text
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text
