"""The fixes that the real conversations teach, and the notes that they bring up, with no server and no model.

    python -m benchmarks.fixes [PROJECT...] [--show] [--unlabelled FROM TO]

The recorded steps go through the functions that the hooks call, with a list in place of the store. `--show` prints
each fix, which quotes the conversations: do not commit that output. `--unlabelled 0 80` reads the newest 80 of each
repository's other conversations instead, for a reading that the rules were not written on.
"""

import argparse
from collections import Counter
from dataclasses import dataclass

from benchmarks.real import projects
from benchmarks.real.projects import Conversation
from pensyve.capture.fixes import Fix, OpenFailures, reported_error
from pensyve.capture.triggers import risks_error
from pensyve.hosts.transcript import Edit, Run
from pensyve.text.fix_text import is_for, same_cure


@dataclass(eq=False)
class Stored:
    fix: Fix
    count: int = 1
    before: int = 0
    after: int = 0


def follow(conversation: Conversation, store: list[Stored], counts: Counter[str]) -> None:
    failures = OpenFailures()
    shown: list[Stored] = []
    for step in (step for turn in conversation["turns"] for step in turn["steps"]):
        counts["tool calls"] += 1
        if "edit" in step:
            failures.edited(Edit(step["edit"], step.get("old", ""), step.get("new", "")), conversation["cwd"])
        if "run" not in step:
            continue
        run = Run(step["run"], step.get("output", ""), step.get("code", 0))
        repeated = (each for each in store if each.count > 1 and each not in shown)
        before = [each for each in repeated if risks_error(each.fix.text, run.command)][:1]
        error = reported_error(run)
        after = [each for each in store if error and is_for(each.fix.signature, error.signature)]
        shown += before + after
        for each in store:
            each.before += each in before
            each.after += each in after
        for fix in failures.ran(run):
            _keep(fix, store)
        counts.update(
            {
                "commands": 1,
                "failed": bool(run.exit_code),
                "notes before": bool(before),
                "notes before a command that failed": bool(before and run.exit_code),
                "notes after": bool(after),
                "notes after a success": bool(after and not run.exit_code),
                "hints": failures.worth_a_hint,
                "calls with any": bool(before or after or failures.worth_a_hint),
            }
        )


def _keep(fix: Fix, store: list[Stored]) -> None:
    for each in store:
        if is_for(each.fix.signature, fix.signature) and same_cure(each.fix.text, fix.text):
            each.count += 1
            return
    store.append(Stored(fix))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"any of {', '.join(projects.PROJECTS)}")
    parser.add_argument("--show", action="store_true", help="print each fix")
    parser.add_argument("--unlabelled", nargs=2, type=int, metavar=("FROM", "TO"), help="counted from the newest")
    arguments = parser.parse_args()
    if unknown := set(arguments.projects) - set(projects.PROJECTS):
        parser.error(f"there is no project {min(unknown)}; choose from {', '.join(projects.PROJECTS)}")
    total: Counter[str] = Counter()
    for project in arguments.projects or projects.PROJECTS:
        store: list[Stored] = []
        counts: Counter[str] = Counter()
        for conversation in _conversations(project, arguments.unlabelled):
            follow(conversation, store, counts)
        counts.update({"fixes": len(store), "times fixed": sum(each.count for each in store)})
        total.update(counts)
        print(f"{project}: {_listed(counts)}")
        for each in store if arguments.show else []:
            text = each.fix.text.replace("\n", "\n      ")
            print(f"  {each.count}x, shown {each.before} before and {each.after} after: {text}")
    print(f"all: {_listed(total)}; {total['calls with any'] / max(total['tool calls'], 1):.2%} of tool calls")


def _conversations(project: str, unlabelled: list[int] | None) -> list[Conversation]:
    return projects.unlabelled(project)[::-1][slice(*unlabelled)][::-1] if unlabelled else projects.load(project)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())


if __name__ == "__main__":
    main()
