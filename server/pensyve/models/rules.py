"""Requests about the rules that a user gives and takes back in a conversation."""

from pensyve.models.base import Model, Request
from pensyve.models.fields import Content, Name
from pensyve.models.memory import Memory
from pensyve.models.record import Record, Statement

STATEMENT_ENTITIES = ("instructions", "corrections", "decisions")
"""The entities of what is lifted from prompts."""
WITHDRAWALS = "withdrawals"
"""The entity of the user's words that took a rule back. Such a memory `replaces` the rule."""


def is_lifted(memory: Statement) -> bool:
    """Whether it is a statement that was lifted from a prompt."""
    return memory.entity in STATEMENT_ENTITIES and memory.source in ("captured", "imported")


def is_withdrawal(memory: Record) -> bool:
    return memory.entity == WITHDRAWALS and memory.source in ("captured", "imported") and bool(memory.replaces)


class WithdrawnRule(Model):
    rule: Memory
    words: Memory
    """What the user said. While this is pending the rule is suspended, and otherwise it is retired."""


class WithdrawnRules(Model):
    withdrawn: list[WithdrawnRule] = []


class Withdraw(Request[WithdrawnRules]):
    """Stop the rules that this prompt takes back, if any."""

    prose = ("prompt",)

    conversation: Name
    prompt: Content
    scripted: bool = False


class NearestRule(Model):
    rule: Memory | None = None


class FindRule(Request[NearestRule]):
    """The rule that a prompt is most likely to replace, by its words."""

    needs = "read"
    on_replicas = True
    prose = ("prompt",)

    prompt: Content
