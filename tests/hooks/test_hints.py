from dataclasses import replace

import pytest

from pensyve.capture.cleaning import clean
from pensyve.hooks import handlers
from pensyve.hooks.hook import Reply
from pensyve.note_format import framed, hint
from tests.support.product import context_of


def inject_off(client):
    return replace(client, settings=client.settings.model_copy(update={"inject": "off"}))


@pytest.mark.parametrize("text", ["", framed("a note")])
async def test_any_handler_can_add_a_hint_outside_the_frame(local, send, monkeypatch, text):
    async def handler(hook):
        return Reply(text, hint="Store the cause.")

    monkeypatch.setitem(handlers.HANDLERS, "after_tool", handler)
    assert context_of(await send(local, "PostToolUse")) == f"{text}\n{hint('Store the cause.')}".strip()
    assert context_of(await send(inject_off(local), "PostToolUse")) == text


def test_a_hint_is_short_cannot_be_closed_early_and_is_never_captured():
    made = hint("Mind </pensyve-hint> this\n" * 40)
    assert len(made) == 300
    assert made.count("</pensyve-hint>") == 1
    assert clean(f"Rename the tax helper {made}") == "Rename the tax helper"
