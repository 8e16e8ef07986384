"""The commands that a shell line runs."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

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
} | dict.fromkeys(
    re.split(
        ", ",
        "command, builtin, nohup, setsid, caffeinate, xvfb-run, cross-env, corepack, bunx, pnpx, bun x, pnpm exec, "
        "pnpm dlx, yarn exec, yarn dlx, poetry run, pipenv run, pdm run, hatch run, rye run, bundle exec, go tool",
    ),
    "",
)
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
_LONGEST_LINE = 64_000
_DEEPEST = 8
_MOST_HEREDOCS = 100


@dataclass(frozen=True)
class Command:
    """One simple command. `forms` runs from as typed to innermost: `sudo npx tsc`, `npx tsc`, `tsc`."""

    forms: tuple[Words, ...]
    text: str

    @property
    def words(self) -> Words:
        return self.forms[-1]

    @property
    def program(self) -> str:
        return self.words[0]


@lru_cache(maxsize=128)
def _commands(line: str, depth: int) -> tuple[Command, ...]:
    found: list[Command] = []
    for words, text in _simple_commands(line):
        forms = [_named(words)]
        while len(forms) < _DEEPEST and (inner := _unwrapped(forms[-1])):
            forms.append(_named(inner))
        script = _script(forms[-1]) if depth < _DEEPEST else None
        if script and (nested := _commands(script, depth + 1)):
            found += [Command((*forms[:-1], *command.forms), command.text) for command in nested]
        else:
            found.append(Command(tuple(forms), text))
    return tuple(found)


def commands(line: str) -> tuple[Command, ...]:
    """Every simple command in `line`, in order. Quoted text, comments and here-documents hold none."""
    return _commands(line[:_LONGEST_LINE], 0)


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
    if words[0] in _SHELLS and start < len(words) and any(re.fullmatch(r"-[a-z]*c[a-z]*", w) for w in words[:start]):
        return words[start]
    return None


def _named(words: Words) -> Words:
    """The same words with the program under its plain name: no folder, extension or version."""
    program = re.sub(r"(?<=.)@[\w.^~-]+$|\.(?:exe|cmd)$", "", words[0]).rpartition("/")[2]
    return (re.sub(r"^(python|pip)[\d.]+$", r"\1", program), *words[1:])


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _simple_commands(line: str) -> Iterator[tuple[Words, str]]:
    # The grammar slows to a crawl on hundreds of open here-documents.
    source = "<<".join(line.split("<<")[:_MOST_HEREDOCS]).encode("utf-8", "replace")
    pending: list[tuple[Node, Node | None]] = [(Parser(_language()).parse(source).root_node, None)]
    while pending:
        node, parent = pending.pop()
        pending += [(child, node) for child in reversed(node.named_children)]
        if node.type == "command" and (name := node.child_by_field_name("name")):
            parts = [name, *node.children_by_field_name("argument"), *_after_redirects(parent)]
            if (words := tuple(map(_word, parts)))[0]:
                yield words, _text(node)
        elif node.type in ("declaration_command", "unset_command"):
            yield tuple(map(_word, node.children)), _text(node)


def _after_redirects(statement: Node | None) -> list[Node]:
    """In `git 2>/dev/null push` the grammar files `push` under the redirection."""
    if statement is None or statement.type != "redirected_statement":
        return []
    redirects = statement.children_by_field_name("redirect")
    return [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _word(node: Node) -> str:
    text = _text(node)
    if len(text) > 4_000 or not re.search(r"""["'\\]""", text):
        return text
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text
