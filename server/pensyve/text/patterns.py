"""Regular expressions that are compiled when first used. Most processes use few of them, and each takes about 1 ms."""

import re
from typing import Any, cast


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use the result by its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that the next call is as quick as a compiled pattern's.
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value
