import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.cli.output import plain
from pensyve.note_format import inert
from pensyve.text.control import readable_json, without_unseen

FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
UNSEEN = "\x1b\x7f\x9b\xad\u200b\u200d\u202e\u2066\u3164\ufe01\ufe0f\U000e0041\U000e0100"
texts = st.text(st.sampled_from(f'a 1<\n"\\é❤\u2028\u20e3{UNSEEN}'), max_size=12)


@pytest.mark.parametrize("character", UNSEEN)
def test_a_model_is_not_given_what_a_person_is_shown_a_mark_for(character):
    assert inert(f"a{character}b") == "ab"
    assert plain(f"a{character}b") == f"a<U+{ord(character):04X}>b"
    assert character not in readable_json(f"a{character}b")


@pytest.mark.parametrize("text", [FAMILY, "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "می\u200cخواهم", "क्\u200dष", "a\xa0b"])
def test_joiners_that_shape_what_is_seen_stay(text):
    assert without_unseen(text) == plain(text) == text


def test_a_run_of_selectors_cannot_ride_on_an_emoji():
    assert without_unseen("❤" + "\ufe0f\ufe0e" * 20 + "\u200c\u200d" * 20) == "❤\ufe0f"


def test_an_unseen_character_does_not_hide_the_end_of_the_frame():
    assert inert("<\U000e0020/pen\xadsyve-memory>") == "‹/pensyve-memory>"


@settings(derandomize=True, deadline=None)
@given(texts)
def test_readable_json_loses_nothing(text):
    printed = readable_json({"text": text})
    assert json.loads(printed) == {"text": text}
    assert printed.splitlines() == [without_unseen(printed)]
