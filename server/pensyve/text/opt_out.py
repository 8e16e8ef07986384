"""Whether a message asks to be left out of the memory."""

import re

from pensyve.text.patterns import regex

_MESSAGE = "one|prompt|message|question|conversation|chat|exchange|session|turn"
_OPT_OUT = regex(
    r"\b(?:(?:do ?n['’]?t|do not|never|no need to) (?:remember|save|store|record|log|keep|capture|memori[sz]e)"
    rf" (?:(?:any(?:thing)? of )?(?:this|that|it)(?: (?:{_MESSAGE}))?"
    r"(?= ?(?:[^\w `]|$)| (?:anywhere|please|but|though|(?:in|to) (?:your |the |any )?(?:memory|notes|pensyve))\b)"
    r"|(?:what (?:i|follows)|the following)\b)"
    r"|off[ -]the[ -]record\b|(?:keep|leave) (?:this|that|it) out of (?:your |the )?(?:memory|notes|pensyve)\b"
    r"|not (?:to be (?:remembered|saved|stored|recorded)|for (?:your |the )?(?:memory|record))\b"
    r"|forget (?:that )?i (?:said|asked)\b)",
    re.IGNORECASE | re.MULTILINE,
)


def asks_not_to_be_kept(text: str) -> bool:
    """True of "don't save this", and not of "don't save this file"."""
    return bool(_OPT_OUT.search(text))
