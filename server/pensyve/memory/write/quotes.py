"""The prompts that a lifted statement was said in. When the statement goes, they must not go on serving it."""

from __future__ import annotations

from pensyve.memory import rights
from pensyve.memory.operation import Operation
from pensyve.memory.write import indexing
from pensyve.models.rules import is_lifted
from pensyve.statements.lifting import directives, gist, statements
from pensyve.store import memories, namespaces, rules, tombstones
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.splitting import sentences

GAP = "[…]"


async def saying(session: Session, where: Filter, statement: str) -> list[MemoryRow]:
    """The user's stored words that hold this statement, in this wording or one with the same gist."""
    # A stem may end in a letter that its word lacks, and a joined name is not in the text as it is in the index.
    lowered = statement.lower()
    fragments = sorted((term[:-1] for term in gist(statement) if term[:-1] in lowered and term != "not"), key=len)
    found = await rules.said_with(session, where, [part for part in fragments if part.isascii()][-2:])
    return [row for row in found if cut(row.content, statement) != row.content]


def cut(text: str, statement: str) -> str:
    text, wanted = text.replace(statement, GAP), gist(statement)
    for sentence in sentences(text):
        if wanted and gist(sentence) == wanted:
            text = text.replace(sentence, GAP)
    return text


async def without_removed(op: Operation, session: Session, prompt: str) -> str:
    """A new prompt, less the statements in it that were forgotten, rejected or erased."""
    for said in [*(statement.text for statement in statements(prompt)), *directives(prompt)]:
        keys = await namespaces.hash_keys(session)
        if said != prompt and await tombstones.find(session, keys, [said], op.caller):
            prompt = prompt.replace(said, GAP)
    return prompt


async def prompts_with(op: Operation, session: Session, statement: MemoryRow) -> list[MemoryRow]:
    """The prompts that lose these words when the statement goes."""
    if not is_lifted(statement):
        return []
    owner = op.caller.but(**statement.scope_keys, all_projects=statement.project is None)
    rows = await saying(session, Filter(owner, any_state=True), statement.content)
    return [
        row
        for row in rows
        if row.replaces != statement.id and rights.reaches(op.caller, statement.user_id, row.user_id)
    ]


async def cut_from_prompts(op: Operation, statement: MemoryRow) -> None:
    """The words stay in the statement itself, so undoing its removal loses nothing."""
    session = await op.begin()
    for row in await prompts_with(op, session, statement):
        # Reading the transcript again must not bring the whole prompt back.
        if row.digest != statement.digest and not row.withdrawn:
            await tombstones.add(session, [row], "forgotten", op.now)
        content = cut(row.content, statement.content)
        digest = namespaces.digest(op.hash_key, content)
        await memories.update(session, [row.seq], content=content, digest=digest)
        await indexing.replace(op, session, row.but(content=content), None)
        op.audit("cut", row.id, digest)
