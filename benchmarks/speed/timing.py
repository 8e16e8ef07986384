"""Timing contestants in turns, so that a busy spell costs them all alike, and the rows that compare them."""

import resource
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Row(NamedTuple):
    measure: str
    this: float
    against: float
    """Release 1.0.0's figure, unless the measure names another."""
    target: str = ""

    def __str__(self) -> str:
        return f"{self.measure:58}{self.this:9.1f}{self.against:9.1f}{self.this / self.against:7.2f}  {self.target}"


class Took(NamedTuple):
    """In milliseconds."""

    cpu: float
    wall: float


def timed(job: Callable[[], object], pids: Sequence[int] = ()) -> Took:
    """The CPU time is that of the running processes that are named, or else of the children that the job waits for."""

    def cpu() -> float:
        return sum(map(cpu_seconds, pids)) if pids else sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, started = cpu(), time.perf_counter()
    job()
    wall = time.perf_counter() - started
    return Took((cpu() - before) * 1000, wall * 1000)


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond. The number is what `clock_getcpuclockid` gives, which Python lacks."""
    return time.clock_gettime(~pid << 3 | 2)


def with_children(pid: int) -> list[int]:
    listed = (file.read_text("ascii") for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(each for child in " ".join(listed).split() for each in with_children(int(child)))]


def in_turns(
    contestants: Mapping[str, Callable[[T], Took]], inputs: Sequence[T], block: int = 1
) -> dict[str, list[Took]]:
    """Each is given every input. Within a block, it runs warm."""
    times: dict[str, list[Took]] = {name: [] for name in contestants}
    for start in range(0, len(inputs), block):
        for name, contestant in contestants.items():
            times[name] += map(contestant, inputs[start : start + block])
    return times


def compared(
    measure: str, this: Sequence[Took], against: Sequence[Took], target: str = "", percentiles: Sequence[int] = (50,)
) -> Iterator[Row]:
    for clock, name in enumerate(("CPU", "wall")):
        for at in percentiles:
            figures = (_percentile([took[clock] for took in times], at) for times in (this, against))
            yield Row(f"{measure}, {name} ms, p{at}", *figures, target)


def _percentile(values: list[float], at: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[at - 1]
