"""What a day of use adds to the store: `python -m benchmarks.growth`."""

import argparse
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anyio

from benchmarks.filler import texts
from pensyve.client import open_client
from pensyve.config import Settings
from pensyve.models.capture import Capture, Note
from pensyve.models.usage import Cause, LogInjection
from pensyve.models.writes import Remember

CONVERSATIONS, EXCHANGES, LESSONS, ANSWER_PARAGRAPHS = 5, 10, 2, 4
_PARTS = {"search": "Search index", "audit": "Audit log", "injections": "Injections"}


async def use(home: Path, days: range) -> None:
    """Each conversation has its exchanges captured, stores its lessons, and gets an injection at every prompt."""
    daily = CONVERSATIONS * (EXCHANGES * (1 + ANSWER_PARAGRAPHS) + LESSONS)
    prose = iter(texts(days.stop * daily)[days.start * daily :])
    client = open_client(Settings.load(home, project="growth"))
    await client.fetch_model()
    for number in range(days.start * CONVERSATIONS, days.stop * CONVERSATIONS):
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number / CONVERSATIONS)
        lessons = [next(prose) for _ in range(LESSONS)]
        shown = [(await client.call(Remember(entity=each.entity, fact=each.content))).id for each in lessons]
        for _ in range(EXCHANGES):
            prompt, answer = next(prose).content, " ".join(next(prose).content for _ in range(ANSWER_PARAGRAPHS))
            notes = [Note(kind="prompt", text=prompt, at=at), Note(kind="answer", text=answer, at=at)]
            await client.call(Capture(conversation=str(number), notes=notes))
            cause = Cause(kind="prompt", text=prompt)
            await client.call(LogInjection(event="UserPromptSubmit", characters=500, memory_ids=shown, cause=cause))
    await client.backend.close()


def sizes(home: Path) -> Counter[str]:
    parts = Counter[str]()
    with closing(sqlite3.connect(home / "memory.db")) as connection:
        for table, size in connection.execute(
            "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
        ):
            parts[_PARTS.get(table.partition("_")[0], "Memories and episodes")] += size
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=4, help="How many days to measure, after one that is not counted.")
    days = parser.parse_args().days
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(use, home := Path(folder), range(1))
        before = sizes(home)
        anyio.run(use, home, range(1, 1 + days))
        for part, size in (sizes(home) - before).most_common():
            print(f"{part}: {size / days / 1e3:.0f} KB a day")


if __name__ == "__main__":
    main()
