import pytest

from pensyve.capture.cleaning import clean
from pensyve.text.private import without_private


@pytest.mark.parametrize(
    "text",
    [
        "Put card numbers in `<private>` tags\nShip on Mondays",
        "Start with `<private>` and end with `</private>`, then ship",
        "Write `<private>…</private>` around them, then ship",
        "```xml\n<private>\n```\nShip on Mondays",
        "The pattern is ``a `<private>` b``, so ship",
    ],
)
def test_a_tag_inside_code_is_text_in_notes_and_prompts(text):
    assert without_private(text) == clean(text) == text


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("Use `<private>` so: <private>Kim</private>.", "Use `<private>` so: ."),
        ("```\nuser=<private>Kim</private>\n```\nShip", "```\nuser=\n```\nShip"),
        ("it`s <private>Kim and `x`</private>.", "it`s ."),
        ("<private>Kim`s</private> `x`", " `x`"),
        ("```\n<private>Kim", "```\n"),
    ],
)
def test_backticks_never_expose_a_marked_span(text, public):
    assert without_private(text) == public
