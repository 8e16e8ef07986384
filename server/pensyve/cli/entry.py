"""Where the `pensyve` command begins. Most runs are short, so importing is most of their time."""

import atexit
import gc
import sys

from pensyve.process import quieten_libraries


def main() -> None:
    quieten_libraries()
    # The collector would search each imported object several times, and once more at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    match sys.argv[1:]:
        case ["hook", "--host", host]:
            # A host waits for this at each start, and it has no use for the argument parser.
            from pensyve.cli.hook_process import answer_stdin

            answer_stdin(host)
        case _:
            from pensyve.cli.program import main as run_command

            run_command()
