from pensyve.cli.output import print_json, say, warn
from pensyve.cli.running import AsJson, run
from pensyve.transfer.sync import sync
from pensyve.transfer.sync.folder import FOLDER


def command(as_json: AsJson = False) -> None:
    """Share approved memories through .pensyve/memories in the repository, and take teammates' for review."""
    report = run(sync, model=True)
    if as_json:
        print_json(report)
        return
    lines = {
        f"Written to {FOLDER}, to commit": report.written,
        "Marked as removed there, to commit": report.removed,
        "Arrived, for `pensyve review`": report.arrived,
        "Removed by others, for `pensyve review`": report.removals,
        "Taken back before you reviewed them": report.withdrawn,
        "On other branches, to come with their merge": report.on_other_branches,
    }
    for line, count in lines.items():
        if count:
            say(f"{line}: {count:,}")
    if not any(lines.values()):
        say("Nothing to sync. Only approved memories are shared: see `pensyve review` and `pensyve approve ID`.")
    for name, reason in report.skipped.items():
        warn(f"skipped {FOLDER}/{name}: {reason}")
    warn(report.notice)
