"""Speed and size of this build and of release 1.0.0, which take turns in one run. Needs Linux.

uv run --group benchmarks python -m benchmarks.speed [--keep FOLDER] [PART...]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed import commands, gateway, socket_hook, stdio
from benchmarks.speed.builds import Bench
from benchmarks.speed.timing import Row

PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "recall": stdio.recall,
    "quiet-hooks": stdio.quiet_hooks,
    "memory": stdio.memory,
    "start": commands.session_start,
    "socket": socket_hook.socket_hook,
    "commands": commands.without_model,
    "import": commands.import_hosts,
    "million": stdio.million,
    "gateway": gateway.measure,
    "gateway-million": gateway.million,
    "mem0": stdio.beside_mem0,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all if none is named")
    parser.add_argument("--keep", type=Path, help="keep the release and the filled stores here, and use them again")
    parser.add_argument("--share", type=float, default=1.0, help="take only this share of the usual samples")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        # Postgres refuses to run as root, so another user may have to pass through.
        Path(scratch).chmod(0o711)
        bench = Bench((options.keep or Path(scratch) / "kept").absolute(), Path(scratch), options.share)
        print(f"{'':58}{'this':>9}{'against':>9}{'ratio':>7}  target")
        for name in options.parts or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
