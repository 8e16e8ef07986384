"""Bytes to text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.files import NotText, decoded

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"), max_size=80)


@settings(derandomize=True, deadline=None)
@given(texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_utf8_and_marked_text_is_never_misread(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("stray", [b"\x92", b"\x81", b"\xff"])
@pytest.mark.parametrize("text", ["Größe ≠ 0", "\ufeffNever push", "❌ Push to main", "Никогда не удаляй", "不要运行"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(text, stray):
    with pytest.raises(NotText, match="line 2 has a byte"):
        decoded(f"{text}\nIt".encode() + stray + b"s final.\n")


def test_windows_text_is_read_though_two_of_its_bytes_are_valid_utf8():
    text = "Der „Gruß“ bleibt für alle gleich.\n"
    assert decoded(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["no\n", "нельзя удалять базу\n", "本番で実行しないこと\n", "금지\n"])
def test_a_short_utf16_text_needs_no_mark(text, encoding):
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["Never push to main.\0", "Use uv\n\0", "Größe ändern\0\n\n"])
def test_a_stray_null_does_not_make_utf8_utf16(text):
    assert decoded(text.encode()) == text.replace("\0", "")
