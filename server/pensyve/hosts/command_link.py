"""The `pensyve` on the user's PATH, which leads to the command in the Pensyve home."""

import os
import sys
from pathlib import Path

from pensyve.errors import Unavailable


class CommandLink:
    """A symbolic link. Windows lets few users make one, so there it is a script."""

    def __init__(self, home: Path) -> None:
        self._is_script = sys.platform == "win32"
        name = "pensyve.cmd" if self._is_script else "pensyve"
        self.path, self.target = Path.home() / ".local/bin" / name, home / "bin" / name
        self.server = self.target.with_stem("pensyve-mcp")
        # cmd reads a script in the console's code page, so the user's name, which may have any letters, is left out.
        is_near = self.target.is_relative_to(Path.home())
        way = f"%~dp0..\\..\\{self.target.relative_to(Path.home())}" if is_near else self.target
        self._script = os.fsencode(f'@"{way}" %*\r\n')

    def is_made(self) -> bool:
        if self._is_script:
            return self.path.is_file() and self.path.read_bytes() == self._script
        return self.path.is_symlink() and self.path.resolve() == self.target.resolve()

    def make(self) -> None:
        if self._is_script and not self._script.isascii():
            raise Unavailable(f"a script cannot name {self.target}; put {self.target.parent} on your PATH")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)  # A link whose target is gone.
            if self._is_script:
                self.path.write_bytes(self._script)
            else:
                self.path.symlink_to(self.target)
        except OSError as error:
            raise Unavailable(f"cannot make {self.path}: {error}; put {self.target.parent} on your PATH") from None
