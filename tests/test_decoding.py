"""Bytes to text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.files import decoded

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"), max_size=80)


@settings(derandomize=True, deadline=None)
@given(texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_utf8_and_marked_text_is_never_misread(text, encoding):
    assert decoded(text.encode(encoding)) == text
