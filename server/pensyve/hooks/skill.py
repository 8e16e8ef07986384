"""The `pensyve` skill's instructions, for the ways of naming it that a host passes on as plain text."""

import os
import re

from pensyve import bundle

# A full name such as `$pensyve:pensyve` is left out: the host loads that skill by itself.
_MENTION = re.compile(r"\s*[$/@]pensyve(?=[:,.!?]*(?:\s|$))", re.IGNORECASE)
_SLASH_COMMAND = re.compile(r"/pensyve(?:\s|$)")


def instructions(prompt: str) -> str | None:
    """The skill's text if the prompt starts with `$pensyve`, `/pensyve` or `@pensyve`."""
    # Claude Code, which sets this variable, runs the skill of a slash command by itself.
    if not _MENTION.match(prompt) or (_SLASH_COMMAND.match(prompt) and os.environ.get("CLAUDE_PROJECT_DIR")):
        return None
    _, _front_matter, body = (bundle.FOLDER / "skills/pensyve/SKILL.md").read_text(encoding="utf-8").split("---\n", 2)
    return f"The user called the `pensyve` skill. {body.strip()}"
