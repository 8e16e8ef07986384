"""The `pensyve` skill's instructions, for the ways of naming it that a host passes on as plain text."""

import re

from pensyve import bundle

# A full name such as `$pensyve:pensyve` is left out: the host loads that skill by itself.
_MENTION = re.compile(r"\s*[$/@]pensyve(?=[:,.!?]*(?:\s|$))", re.IGNORECASE)


def instructions(prompt: str) -> str | None:
    """The skill's text if the prompt starts with `$pensyve`, `/pensyve` or `@pensyve`."""
    if not _MENTION.match(prompt):
        return None
    _, _front_matter, body = (bundle.FOLDER / "skills/pensyve/SKILL.md").read_text(encoding="utf-8").split("---\n", 2)
    return f"The user called the `pensyve` skill. {body.strip()}"
