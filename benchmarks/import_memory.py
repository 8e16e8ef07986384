"""Peak memory of `pensyve import` on a large transcript: python -m benchmarks.import_memory [--megabytes 200]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from benchmarks.filler import texts

LIMIT_MEGABYTES = 400
TURNS_A_MEGABYTE = 10
SCREENSHOT_BYTES = 12 * 2**20


def write_transcript(path: Path, megabytes: int) -> None:
    """In Claude Code's format. As in real ones, most bytes are tool output, and a few lines are very long."""
    session, turns = str(uuid.uuid4()), megabytes * TURNS_A_MEGABYTE
    prose = [text.content for text in texts(4 * turns)]
    with path.open("w", encoding="utf-8") as file:

        def write(role: str, *blocks: dict) -> None:
            record = {"type": role, "sessionId": session, "cwd": str(path.parent), "timestamp": "2026-03-14T10:00:00Z"}
            print(json.dumps(record | {"message": {"role": role, "content": blocks}}), file=file)

        for turn in range(turns):
            prompt, *answer = prose[4 * turn : 4 * turn + 4]
            write("user", {"type": "text", "text": prompt})
            write("assistant", {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": "make"}})
            behind = max(1_000, megabytes * 10**6 * (turn + 1) // turns - file.tell())
            size = SCREENSHOT_BYTES if turn % 1_000 == 500 else behind
            output = f"compiling unit {turn}\n" * (size // 20)
            write("user", {"type": "tool_result", "tool_use_id": f"t{turn}", "content": output})
            write("assistant", {"type": "text", "text": "\n\n".join(answer)})


def measure(transcript: Path) -> dict:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PENSYVE_")}
    started = time.monotonic()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("pensyve"), "import", "--json", transcript],
        cwd=transcript.parent,
        env=environment | {"PENSYVE_PATH": str(transcript.parent / "home")},
        stdout=subprocess.PIPE,
    )
    report = json.load(process.stdout)
    _, _, usage = os.wait4(process.pid, 0)
    return {
        "transcript_megabytes": round(transcript.stat().st_size / 10**6),
        "imported": report["imported"],
        "peak_megabytes": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "seconds": round(time.monotonic() - started),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    with tempfile.TemporaryDirectory() as folder:
        transcript = Path(folder) / "transcript.jsonl"
        write_transcript(transcript, parser.parse_args().megabytes)
        runs = {"first": measure(transcript), "again": measure(transcript)}
    print(json.dumps(runs, indent=2))
    if max(run["peak_megabytes"] for run in runs.values()) > LIMIT_MEGABYTES:
        sys.exit(f"the import took more than {LIMIT_MEGABYTES} MB")


if __name__ == "__main__":
    main()
