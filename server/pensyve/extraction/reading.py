"""One run of the extractor: claim a part, ask the model, store what it found, and go on."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from pensyve.errors import Unavailable
from pensyve.extraction.findings import findings
from pensyve.models.extraction import Assignment, ClaimExtraction, Finished, FinishExtraction
from pensyve.models.upkeep import Extracted

Ask = Callable[[str], Awaitable[str]]
"""Puts a question to the model, after the instructions, and gives its answer."""

_MALFORMED = "the extractor's output was malformed, not the JSON asked for; try a more capable model"


class ExtractorFailed(Unavailable):
    """Its message never quotes the model or its program, which may repeat users' text."""

    def __init__(self, message: str, wait_seconds: int = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


async def read(
    wanted: ClaimExtraction,
    claim: Callable[[ClaimExtraction], Awaitable[Assignment]],
    ask: Ask,
    finish: Callable[[FinishExtraction], Awaitable[Finished]],
    report: Callable[[Extracted], None] = lambda _: None,
) -> Extracted:
    """It ends when nothing is left, at the day's cap, or when the model cannot be asked."""
    done, episodes = Extracted(), set[str]()
    while part := (claimed := await claim(wanted)).part:
        done = done.but(calls=done.calls + 1)
        try:
            lessons = findings(await ask(claimed.question), part)
        except ExtractorFailed as error:
            await finish(FinishExtraction(part=part, problem=str(error), wait_seconds=error.wait_seconds))
            return done.but(problem=str(error))
        if lessons is None:
            await finish(FinishExtraction(part=part, problem=_MALFORMED))
            wanted, done = wanted.but(but_not=[*wanted.but_not, part.episode_id]), done.but(problem=_MALFORMED)
        else:
            stored = await finish(FinishExtraction(part=part, lessons=lessons))
            episodes.add(part.episode_id)
            done = done.but(episodes=len(episodes), memories=done.memories + stored.memories)
        report(done)
    return done.but(capped=claimed.capped)
