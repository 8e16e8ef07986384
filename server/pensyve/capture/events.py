"""What happens in a conversation, in terms common to both hosts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prompt:
    """A message in the user's role, which may still hold the host's wrappers."""

    text: str


@dataclass(frozen=True)
class Answer:
    """Something the agent said. It is the final answer if the turn ends with no tool call after it."""

    text: str


@dataclass(frozen=True)
class Run:
    """A finished shell command. `exit_code` is None where the host does not tell."""

    command: str
    output: str
    exit_code: int | None
    call_id: str = ""


@dataclass(frozen=True)
class Edit:
    """A changed file, with the replaced and the new text where the host recorded them."""

    path: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Context:
    """Text that a hook or a memory tool put before the model."""

    text: str


@dataclass(frozen=True)
class Working:
    """The agent called a tool or was cut off, so what it last said was not its answer."""


@dataclass(frozen=True)
class TurnEnd:
    """The agent handed the conversation back to the user."""


Event = Prompt | Answer | Run | Edit | Context | Working | TurnEnd
