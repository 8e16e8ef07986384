from pensyve.cli.output import print_json, say
from pensyve.cli.reviewing import show, walk
from pensyve.cli.running import AllProjects, AsJson, ask, run
from pensyve.client import at_terminal
from pensyve.models.trust import ReviewQueue


def command(all_projects: AllProjects = False, as_json: AsJson = False) -> None:
    """Go through pending, conflicting and stale memories, with one key for each. Without a terminal, list them."""
    if at_terminal() and not as_json:
        run(walk, all_projects=all_projects)
        return
    queue = ask(ReviewQueue, all_projects=all_projects)
    if as_json:
        print_json(queue)
        return
    for number, item in enumerate(queue.items, 1):
        show(item, f"{number}/{len(queue.items)}")
    say("\nTo decide, run `pensyve review` in a terminal." if queue.items else "Nothing needs review.")
