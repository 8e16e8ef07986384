"""The option that a user picks by its label. "b" alone means nothing in another conversation."""

import re

_ORDINALS = {"first": 0, "former": 0, "second": 1, "latter": 1, "third": 2, "fourth": 3, "last": -1}
_PICK = re.compile(
    r"(?:(?:ok(?:ay)?|yes|yeah|sure|let'?s|please|just|i(?:'d)? (?:like|prefer|pick|choose|think)|go|with|for|do|try"
    r"|use|take|pick)[ ,.]+)*"
    rf"(?:(?:option|approach|plan|number) )?(?:[(#]?(?P<label>[a-e1-9])\)?|(?:the )?(?P<ordinal>{'|'.join(_ORDINALS)})"
    r"(?: (?:one|option|approach))?)(?:$|[,.!:;](?!\d)| (?:-|please|pls|then|is|sounds|looks|but|and|because)\b)",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?:\((?P<bracketed>[a-e1-9])\)|\b(?:option|approach) (?P<named>[a-e1-9])\b[.:)]?"
    r"|^[ \t#*-]{0,8}(?P<listed>[a-e1-9])[.):](?=[ *]))",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_REPLY = 200
_LONGEST_OPTION = 300


def chosen_option(prompt: str, offer: str) -> str:
    """The words of the option in the agent's `offer` that the prompt picks, or nothing."""
    if len(prompt) > _LONGEST_REPLY or "\n" in prompt or not (pick := _PICK.match(prompt)):
        return ""
    options = _options(offer)
    if pick["label"]:
        return options.get(pick["label"].lower(), "") if len(options) > 1 else ""
    place, texts = _ORDINALS[pick["ordinal"].lower()], list(options.values())
    return texts[place] if len(texts) > max(place, 1) else ""


def _options(offer: str) -> dict[str, str]:
    """By label. Of several lists the last counts, but a label that is only mentioned again keeps its first text."""
    options: dict[str, str] = {}
    marks = list(_LABEL.finditer(offer))
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(offer)], strict=False):
        label = (mark["bracketed"] or mark["named"] or mark["listed"]).lower()
        if mark["listed"] and label in "a1":
            options = {}
        paragraph = offer[mark.end() : end].strip(" *:—–-\n").partition("\n\n")[0].replace("**", "")
        text = re.sub(r"[,;]?(?: or)?\W*$|[.?!] [^.?!]*\?$", "", " ".join(paragraph.split())[:_LONGEST_OPTION])
        options.setdefault(label, text)
    return options
