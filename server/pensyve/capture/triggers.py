"""Whether a shell line runs the command that a memory's trigger names, or one that a fix is about."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pensyve.capture.shell import Command, Words, commands, from_subcommand, operands
from pensyve.text.fix_text import FixText

_INTERPRETERS = {"python", "node", "ruby", "php", "tsx", "ts-node", "bash", "sh", "zsh", "source", "."}
_TASK_RUNNERS = {"make", "just", "gradle", "gradlew", "mvn", "mvnw", "rake"}
_SHORT = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_NAME = re.compile(r"[\w:.-]+")
_OWN_SUBCOMMANDS = {"add", "install", "i", "ci", "remove", "update", "upgrade", "init", "link", "list", "ls", "why"}


def matches(trigger: str, line: str) -> bool:
    """True if some command in `line` has the trigger's program, subcommand and options."""
    wanted = commands(trigger)
    forms = [spelling for command in commands(line) for form in command.forms for spelling in _spellings(form)]
    return bool(wanted) and all(any(_covers(form, _sought(want)) for form in forms) for want in wanted)


def risks_error(fix: str, line: str) -> bool:
    """Whether `line` runs a command like the one that the fix is for, and lacks the cure."""
    told = FixText.parse(fix)
    if not told or not (failed := commands(told.command)):
        return False
    if glob := re.search(r"no matches found: [^\[?*]*([\[?*])", " ".join(told.errors)):
        return any(_leaves_unquoted(command, glob[1], failed[-1]) for command in commands(line))
    typed = failed[-1].forms[0]
    if told.rewording and len(told.steps) == 1 and _is_missing(typed[0], told):
        return any(command.forms[0][0] == typed[0] and not _has_cure(told, command, line) for command in commands(line))
    names = operands(typed)[: 2 if operands(typed)[:1] == ("run",) else 1]
    wanted = (typed[0], *filter(_NAME.fullmatch, names))
    alike = [command for command in commands(line) if _covers(command.forms[0], wanted)]
    return any(told.dropped <= set(command.forms[0]) and not _has_cure(told, command, line) for command in alike)


def _is_missing(program: str, told: FixText) -> bool:
    return any(f"not found: {program}" in line or f"{program}: command not found" in line for line in told.errors)


def _leaves_unquoted(command: Command, character: str, failed: Command) -> bool:
    # A path with brackets fails under any program, whereas most stars are meant.
    if character != "[" and command.program != failed.program:
        return False
    return any(character in word and "$" not in word for word in command.unquoted)


def _has_cure(told: FixText, command: Command, line: str) -> bool:
    """An edit to the project's settings stays made, so a fix that is only that has nothing to ask of a line."""
    *prepared, cured = commands(told.rewording) or [None]
    if not all(matches(step, line) for step in [*told.commands, *(each.program for each in prepared if each)]):
        return False
    if cured is None or prepared:
        return True
    if told.added:
        return told.added <= set(command.text.replace("'", "").replace('"', "").split())
    return command.text == cured.text


def _sought(trigger: Command) -> Words:
    """`npx tsc` as a trigger means tsc however it is run, but `sudo rm` does not mean every rm."""
    return next(form for form in trigger.forms if form[0] in ("sudo", "doas") or form is trigger.words)


def _covers(words: Words, trigger: Words) -> bool:
    if words[0] != trigger[0] or not _options(trigger) <= _options(words):
        return False
    wanted = operands(trigger)
    # An option that we do not know may have taken a value, so read the line both ways.
    unvalued = tuple(word for before, word in pairwise(words) if not before.startswith("-") and word[:1] != "-")
    for given in (operands(words), unvalued):
        rest = iter(given[1:])
        if not wanted or (given[:1] == wanted[:1] and all(word in rest for word in wanted[1:])):
            return True
    return False


def _options(words: Words) -> set[str]:
    """The options, with `-rf` as `-r` and `-f`, and `--env=prod` as `--env` too."""
    found: set[str] = set()
    for word in words[1:]:
        if re.fullmatch(r"-[A-Za-z]{2,3}", word):
            found.update(f"-{letter}" for letter in word[1:])
        elif word.startswith("-"):
            found.update((word, word.partition("=")[0]))
    return {_SHORT.get(option, option) for option in found}


def _spellings(words: Words) -> Iterator[Words]:
    """Other ways to write one command: `npm run test` is `npm test`, and `pnpm tsc` runs tsc."""
    yield words
    if words[0] == "docker-compose":
        yield ("docker", "compose", *words[1:])
    elif words[:2] == ("docker", "compose"):
        yield ("docker-compose", *words[2:])
    elif words[0] in _INTERPRETERS and (script := from_subcommand(words)) and "-c" not in words[:2]:
        yield (script[0].rpartition("/")[2], *script[1:])
    elif words[0] in _TASK_RUNNERS:
        yield from ((words[0], task, *words[1:]) for task in operands(words)[:20])
    elif words[:2] == ("uv", "pip"):
        yield words[1:]
    elif words[0] in _PACKAGE_MANAGERS:
        rest = from_subcommand(words)
        script = rest[1:] if rest[:1] == ("run",) else rest
        if script and script[0] not in _OWN_SUBCOMMANDS:
            yield from ((words[0], *script), (words[0], "run", *script))
            if words[0] != "npm":
                yield script
