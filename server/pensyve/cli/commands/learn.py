"""The `learn` command: an estimate, the user's consent, then the extractor's run over past conversations."""

import math
import sys
from datetime import UTC, datetime
from typing import Annotated

import typer
from typer import Option

from pensyve.capture import learning
from pensyve.cli.output import print_json, say
from pensyve.cli.running import AllProjects, AsJson, run
from pensyve.client import Client, at_terminal
from pensyve.config import Settings
from pensyve.errors import InvalidInput, Unavailable
from pensyve.models.extraction import Estimate, EstimateExtraction
from pensyve.models.upkeep import Extracted


def command(
    yes: Annotated[bool, Option("--yes", "-y", help="Begin without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Give the estimate, and call no model.")] = False,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Have the extractor draw lessons from past conversations, imported ones too. Run it again to go on."""
    settings, now = Settings.load(), datetime.now(UTC)
    # The estimate helps a user to decide whether to turn an extractor on, so it needs none.
    is_undecided = dry_run and settings.extraction == "off"
    settings = settings.model_copy(update={"extractor": "host"}) if is_undecided else settings
    title = (
        "your host, once you run `pensyve config set extractor host`"
        if is_undecided
        else learning.chosen(settings).title
    )
    asked = EstimateExtraction(context=settings.extractor_tokens, backlog=True, retry=True, finished_before=now)
    estimate = run(lambda client: client.call(asked), all_projects=all_projects)
    if not as_json:
        _print_estimate(estimate, title, settings.extractor_daily_calls)
    done, left = Extracted(), estimate
    if estimate.calls and not dry_run:
        if not yes:
            _confirm(estimate)

        def report(so_far: Extracted) -> None:
            line = f"Call {so_far.calls:,} of about {max(estimate.calls, so_far.calls):,}: {so_far.memories:,} lessons"
            print(line, file=sys.stderr)

        async def job(client: Client) -> tuple[Extracted, Estimate]:
            done = await learning.learn(client, backlog=True, retry=True, finished_before=now, report=report)
            return done, await client.call(asked)

        done, left = run(job, all_projects=all_projects, model=True)
        if not as_json:
            _print_result(done, left)
    if as_json:
        counts = {"calls": done.calls, "lessons": done.memories, "conversations_left": left.conversations}
        print_json({"estimate": estimate.public(), **counts, "capped": done.capped, "dry_run": dry_run})
    if done.problem:
        raise Unavailable(f"{done.problem}. What was learned is kept, and `pensyve learn` goes on from there")


def _print_estimate(estimate: Estimate, title: str, cap: int) -> None:
    if not estimate.calls:
        say("No conversation is waiting to be read. `pensyve import --hosts` brings in earlier ones.")
        return
    say(f"To read: {_count(estimate.conversations, 'conversation')}, with {_count(estimate.turns, 'turn')}.")
    say(f"That is about {_count(estimate.calls, 'call')} and {estimate.tokens:,} input tokens, to {title}.")
    left = max(cap - estimate.calls_today, 0)
    if estimate.calls > left:
        days = f", so this takes {_count(math.ceil((estimate.calls - left) / cap), 'more day')}" if cap else ""
        say(f"{left:,} of today's {cap:,} calls are left{days}. PENSYVE_EXTRACTOR_DAILY_CALLS sets that cap.")


def _confirm(estimate: Estimate) -> None:
    if not at_terminal():
        raise InvalidInput(f"this would make about {_count(estimate.calls, 'call')} on your quota; give --yes to begin")
    typer.confirm("This spends your quota. Begin?", abort=True, err=True)


def _print_result(done: Extracted, left: Estimate) -> None:
    say(f"Learned {_count(done.memories, 'lesson')} from {_count(done.episodes, 'conversation')}.")
    if done.capped:
        say(f"Today's calls are used up, with {left.conversations:,} still to read. Run this again tomorrow to go on.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
