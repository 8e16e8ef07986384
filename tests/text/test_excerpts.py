from hypothesis import given
from hypothesis import strategies as st

from pensyve.text.excerpts import excerpt

FILLER = " ".join(f"Line {n} is about nothing much at all." for n in range(30))


def test_of_two_mentions_the_one_with_the_cause_is_shown():
    text = f"I opened the cache module. {FILLER} The cache is cold because the key holds a timestamp. {FILLER}"
    assert "because the key holds a timestamp" in excerpt(text, 150, "why is the cache cold")


def test_with_no_subject_it_is_the_opening():
    assert excerpt(FILLER, 100).startswith("Line 0 ")


@given(st.text(max_size=1500), st.integers(20, 400), st.text(max_size=40))
def test_it_keeps_to_its_room(text, room, about):
    assert len(excerpt(text, room, about)) <= room
