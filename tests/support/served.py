"""`pensyve serve` as its own process."""

import json
import subprocess

from tests.support.product import BIN


class Served:
    """Started on a loopback port, a free one by default, and stopped on leaving."""

    def __init__(self, product, port=0):
        self.process = subprocess.Popen(
            [BIN / "pensyve", "serve"], env=product.env | {"PORT": str(port)}, stderr=subprocess.PIPE, encoding="utf-8"
        )
        self.log = []
        self.url = self.logged("serving ")["message"].split()[1].rstrip(",")

    def logged(self, message):
        """Wait for a line of the log."""
        for line in self.process.stderr:
            assert line.startswith("{"), line
            self.log.append(json.loads(line))
            if self.log[-1]["message"].startswith(message):
                return self.log[-1]
        raise AssertionError(f"the gateway ended without logging {message!r}: {self.log}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
