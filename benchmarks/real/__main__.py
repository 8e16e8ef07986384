"""Replays published conversations through an installed Pensyve, and prints its figures as one line of JSON.

    CLONES=DIR python -m benchmarks.real [PROJECT...]

DIR/OWNER+NAME/repo is a clone of each repository in projects.json. Traces and samples quote the conversations, so
never commit them.

hit         prompts that needed an earlier conversation, and got a note from a turn that helps
in_context  the same by the end of the turn, counting the briefing, earlier notes and notes at tools
silent      prompts that needed nothing, mere steering aside, and got no note
fire_rate   typed prompts that got a note
echo        those of them whose note repeats the open conversation
tool_notes  tool calls that got a note
characters  injected in a turn, on average, the briefing aside
capture_*   statements lifted from prompts, against the prompts labelled durable
hint_*      durable prompts (recall), and all prompts (rate), that got a hint
conflicts   lessons whose write reported a conflict
"""

import argparse
import json
import random
import sys
from collections import Counter
from pathlib import Path

from benchmarks.real import injections, projects, score
from benchmarks.real.projects import PROJECTS, Conversation
from benchmarks.real.replay import Trace, replay


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.real", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("projects", nargs="*", metavar="PROJECT", help=f"any of {', '.join(PROJECTS)}; all by default")
    add("--lessons", action="store_true", help="the agent also stores lessons; projects with none are left out")
    add("--traces", type=Path, metavar="DIR", help="keep each replay here; one that is already here is not run again")
    add("--bin", type=Path, metavar="DIR", default=Path(sys.executable).parent, help="the folder of pensyve-mcp")
    add("--each", action="store_true", help="print each project's figures before the total")
    add("--sample", type=int, metavar="N", default=0, help="print N seeded random injections before the total")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.projects if name not in PROJECTS]:
        parser.error(f"there is no project {unknown[0]}; choose from {', '.join(PROJECTS)}")
    if not (arguments.bin / "pensyve-mcp").is_file():
        parser.error(f"{arguments.bin} has no pensyve-mcp; give --bin the bin folder of an installed Pensyve")
    if arguments.sample < 0:
        parser.error("--sample takes a number of injections, such as 150")
    arguments.projects = list(dict.fromkeys(arguments.projects or PROJECTS))
    if arguments.lessons:
        arguments.projects = list(filter(projects.lessons, arguments.projects))
        if not arguments.projects:
            parser.error(f"only {', '.join(filter(projects.lessons, PROJECTS))} have lessons; name one of those")
    return arguments


def trace_of(project: str, conversations: list[Conversation], arguments: argparse.Namespace) -> Trace:
    kept = arguments.traces and arguments.traces / f"{project}{'.lessons' * arguments.lessons}.json"
    if kept and kept.exists():
        return json.loads(kept.read_bytes())
    trace = replay(arguments.bin, conversations, projects.lessons(project) if arguments.lessons else [])
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(trace), encoding="utf-8")
    return trace


def main() -> None:
    arguments = parse()
    # Every project is loaded first, so that a missing clone is reported before minutes of replay.
    loaded = {project: projects.load(project) for project in arguments.projects}
    total: Counter[str] = Counter()
    injected: list[str] = []
    for project, conversations in loaded.items():
        labels = projects.labels(project)
        if missing := labels.keys() - projects.turns_of(conversations).keys():
            sys.exit(f"{project} lacks {len(missing)} labelled turns. Check its entry in projects.json.")
        trace = trace_of(project, conversations, arguments)
        counts = score.count(conversations, labels, trace)
        total.update(counts)
        injected += injections.described(project, conversations, trace)
        if arguments.each:
            print(json.dumps({"project": project, **score.figures(counts)}), flush=True)
    for number, text in enumerate(random.Random(0).sample(injected, min(arguments.sample, len(injected))), 1):
        print(f"=== {number}. {text}\n")
    print(json.dumps(score.figures(total)))


if __name__ == "__main__":
    main()
