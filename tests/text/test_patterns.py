import gc
import re

import pensyve.hooks.handlers
import pensyve.memory.handlers  # noqa: F401
from pensyve.text.patterns import regex


def test_a_pattern_works_as_a_compiled_one_does():
    word = regex(r"(?P<first>b)\w+", re.IGNORECASE)
    assert [word.sub(r"\g<first>", "a Big bird") for _ in range(2)] == ["a B b"] * 2


def test_every_deferred_pattern_compiles():
    kind = type(regex(""))
    deferred = [each for each in gc.get_objects() if type(each) is kind]
    assert len(deferred) > 100 and all(each.search for each in deferred)
