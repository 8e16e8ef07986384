"""What a shell command is for, and whether two commands do the same job."""

import re
from itertools import pairwise
from typing import Literal

from pensyve.capture.shell import Command, commands, operands
from pensyve.text.patterns import regex

Role = Literal["look", "set up", "rewrite", "routine", "other"]

# These only look, or answer a question with their exit code: running one fixes nothing.
_LOOKING = set(
    "grep egrep fgrep rg ag ack diff cmp test [ true false : which type command whereis pgrep ls ll tree find fd "
    "cat bat head tail less more nl wc sort uniq cut tr awk sed jq yq tee stat file du df pwd cd pushd popd echo "
    "printf printenv env ps lsof whoami id uname date sleep set exit read realpath dirname basename xxd od man "
    "wait jobs disown".split()
)
_LOOKING_SUBCOMMANDS = set(
    "status diff log logs show blame grep ls ls-files list ps describe view info why freeze inspect help doc "
    "version rev-parse check-ignore merge-base reflog fsck cat-file outdated".split()
)
# For other programs, such as go and dart, `get` fetches a dependency.
_GET_LOOKS = {"kubectl", "oc", "helm", "npm", "pnpm", "yarn"}
NO_REAL_RUN = {"--help", "--version", "--dry-run", "--collect-only", "--co", "--list", "--no-run"}
_UNDOING = {"-d", "--delete", "--abort", "--skip"}
_NARROWING = {
    "-k",
    "-t",
    "-g",
    "-run",
    "--filter",
    "--grep",
    "--deselect",
    "--ignore",
    "--exclude",
    "--testNamePattern",
}

# These are matched against a program and its first operands, as in `npm run db:migrate`.
_SETS_UP = regex(
    r"(?:export|unset|source|\.|chmod|chown|mkdir|ln|kill|pkill|killall|fuser|ulimit|nvm|fnm|pyenv|rustup|createdb"
    r"|venv|virtualenv|ssh-add|direnv|systemctl|service|yarn$|bundle$)(?: |$)"
    r"|git (?:config|submodule|lfs|fetch|remote (?:add|set-url))"
    r"|(?!git )\S+(?: \S+)? (?:i|add|get|ci|use|up|start)(?: |$)"
    r"|(?!git |gh (?!auth)|curl |rm ).*\b(?:(?:re|un)?install|sync|tidy|download|vendor|restore|rebuild|generate"
    r"|codegen|typegen|migrate|seed|clean|prune|login|trust|restart|bootstrap|set-?up|configure|upgrade|update|venv"
    r"|lock)\b(?!\.(?!sh\b)\w|\S*/)"
    r"|rm .*(?:lock|cache|node_modules|\.next|\.turbo|\.venv|\bdist\b|\bbuild\b|\btarget\b|tsbuildinfo|\.pid)"
    r"|cp .*\.env"
)
_FORMATS = regex(r"\b(?:\w*fmt|format|prettier|black|isort|goimports|\w+:fix)\b|^(?!git )\S+(?: run)? fix(?: |$)")
_RESTORES = regex(r"git (?:checkout|restore|reset|revert|apply|cherry-pick)\b")
_ROUTINE = regex(
    r"git (?:add|commit|push|branch|tag|stash)\b|gh (?!auth)|curl |(?:python|node|bun|ruby|psql|sqlite3)$"
    r"|.*\b(?:\w*tests?|jest|rspec|\w*lint|check|typecheck|vet|tsc|mypy|clippy|validate)\b"
)


def role(command: Command) -> Role:
    """`rewrite` changes files as an edit does, and `routine` checks or records work without changing how it runs."""
    if files_changed(command):
        return "rewrite"
    if looks(command):
        return "look"
    is_script = {"-c", "-e", "-"} & set(command.words[1:2])
    name = command.program if is_script else " ".join([command.program, *operands(command.words)[:3]])[:300]
    if _FORMATS.search(name) or {"--fix", "--write"} & set(command.words):
        return "set up" if re.search(r" (?:install|add|i) ", name) else "rewrite"
    if _RESTORES.match(name):
        return "rewrite"
    if _SETS_UP.match(name):
        return "set up"
    return "routine" if _ROUTINE.match(name) else "other"


def files_changed(command: Command) -> tuple[str, ...]:
    """The files that a command writes in the way of an editor."""
    if command.program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", word) for word in command.words):
        return command.words[-1:]
    if command.program == "tee" and not command.masked:
        return operands(command.words)
    return command.writes if command.program in ("cat", "echo", "printf") else ()


def looks(command: Command) -> bool:
    subcommand = operands(command.words)[:1]
    return (
        command.program in _LOOKING
        or bool(_LOOKING_SUBCOMMANDS.intersection(subcommand))
        or (command.program in _GET_LOOKS and subcommand == ("get",))
        or command.words[:2] == ("kill", "-0")
        or bool(NO_REAL_RUN.intersection(command.words))
    )


def own_commands(line: str) -> list[Command]:
    return [command for command in commands(line) if not command.substituted]


def goal_of(line: str) -> Command | None:
    """The command that a line is run for: its last one that does more than look, or else its last."""
    last_first = own_commands(line)[::-1]
    return next((command for command in last_first if not looks(command)), next(iter(last_first), None))


def same_job(command: Command, goal: Command) -> bool:
    """Options, variables and runners may differ, since they may be the fix. What is worked on may not."""
    if command.program != goal.program or looks(command) != looks(goal) or _narrowing(command) - _narrowing(goal):
        return False
    if command.program == "git" and _UNDOING.intersection(command.words) != _UNDOING.intersection(goal.words):
        return False
    given, wanted = set(operands(command.words)), set(operands(goal.words))
    # Another port, version or message may be the fix; another package or script is another job.
    free = {value for value in _option_values(goal) if re.fullmatch(r"\S*\d\S*", value) or "commit" in wanted}
    added, dropped = given - wanted - _option_values(command), wanted - given - free
    if command.program in ("pytest", "jest", "vitest", "rspec", "mypy", "eslint"):
        # The whole suite, or the whole file, covers the one test that failed.
        return all(any(name.startswith(wider) for wider in given) or not added for name in dropped) and (
            bool(dropped) or not added
        )
    return not added and not dropped


def _narrowing(command: Command) -> set[tuple[str, str]]:
    pairs = (
        word.partition("=")[::2] if "=" in word else (word, after) for word, after in pairwise((*command.words, ""))
    )
    return {(option, value) for option, value in pairs if option in _NARROWING}


def _option_values(command: Command) -> set[str]:
    """Words after an option, unless they look like files: `-q tests/a.py` gives `-q` no value."""
    return {
        word
        for option, word in pairwise(command.words)
        if option[:1] == "-" and "=" not in option and (option == "-m" or not re.search(r"/|\.[a-z]", word))
    }
