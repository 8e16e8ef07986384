"""The shell command that a rule forbids, or that it says to do something before."""

import re

from pensyve.text.words import STOP_WORDS

_WITH_SUBCOMMANDS = (
    "git|gh|npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|conda|cargo|docker|podman|kubectl|helm|terraform|pulumi|aws|gcloud|az"
    "|alembic|prisma|rails|gradle|mvn|dotnet|composer|brew|apt|apt-get|systemctl|vercel|heroku|wrangler|twine"
)
_PLAIN = "rm|sudo|chmod|chown|curl|wget|psql|mysql|ssh|scp|rsync|pkill|killall|pytest|dd"
_GUARD = re.compile(
    r"\b(?:(?:never(?: ever)?|don'?t(?: ever)?|do not|must not|no|stop|avoid)(?: (?:us(?:e|ing)|do(?:ing)?))?(?: a)?"
    r"|before(?: any| every| each| you| doing)?|when(?:ever)?(?: you)?(?= run))(?P<run> run(?:ning)?)? ",
    re.IGNORECASE,
)
_WORD = re.compile(r"-{1,2}[A-Za-z][\w=-]*|\w[\w:/-]*(?:\.\w+)?")
_FORCE_PUSH = re.compile(r"force[- ]?push", re.IGNORECASE)


def guarded_command(rule: str) -> str | None:
    """Such as `git push` in "run the linter before git push". Backticks help, but people seldom type them."""
    for guard in _GUARD.finditer(rule := rule.replace("’", "'")[:1000]):
        rest = rule[guard.end() :]
        if _FORCE_PUSH.match(rest):
            return "git push --force"
        if quoted := re.match(r"`(\w[^`\n]{1,80})`", rest):
            if guard["run"] or guard[0].lower().startswith("before") or _command(quoted[1], runs=False):
                return quoted[1]
        elif command := _command(rest, runs=bool(guard["run"])):
            return command
    return None


def _command(text: str, *, runs: bool) -> str | None:
    """The command at the start of the text. It ends where the words turn back into prose."""
    words: list[str] = []
    for typed in text.split()[:6]:
        word = typed.rstrip(".,;:!?)")
        if not _WORD.fullmatch(word) or word.lower() in STOP_WORDS - {"up", "down"} or word in ("without", "unless"):
            break
        words.append(word)
        if word != typed:
            break
    if not words:
        return None
    program, *rest = words
    options = [word for word in rest if word.startswith("-")]
    # "make" and "go" are also plain verbs.
    if re.fullmatch(_WITH_SUBCOMMANDS, program) or (runs and program in ("make", "go")):
        nested = rest[:1] in (["run"], ["compose"], ["stash"], ["migrate"], ["system"], ["pr"], ["repo"])
        subcommands = [word for word in rest[: 1 + nested] if word not in options]
        return " ".join([program, *subcommands, *options])
    if re.fullmatch(_PLAIN, program) or (runs and (options or program.endswith(".sh"))):
        return " ".join([program, *options])
    return None
