"""Whether a shell line runs the command that a memory's trigger names."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pensyve.capture.shell import Command, Words, commands, from_subcommand, operands

_INTERPRETERS = {"python", "node", "ruby", "php", "tsx", "ts-node", "bash", "sh", "zsh", "source", "."}
_TASK_RUNNERS = {"make", "just", "gradle", "gradlew", "mvn", "mvnw", "rake"}
_SHORT = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_OWN_SUBCOMMANDS = {"add", "install", "i", "ci", "remove", "update", "upgrade", "init", "link", "list", "ls", "why"}


def matches(trigger: str, line: str) -> bool:
    """True if some command in `line` has the trigger's program, subcommand and options."""
    wanted = commands(trigger)
    forms = [spelling for command in commands(line) for form in command.forms for spelling in _spellings(form)]
    return bool(wanted) and all(any(_covers(form, _sought(want)) for form in forms) for want in wanted)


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
