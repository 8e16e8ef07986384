"""A namespace's vector keys, which a process holds in memory and brings up to date before each search."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from pensyve.store.key_table import KeyTable
from pensyve.store.protocol import Session

_PAGE = 20_000
_ID_BYTES = 8
# A bit string is sent as four bytes of length, and then its bits. With `first` in a subquery, one plan serves always.
_RECORDS = """
    SELECT string_agg(int8send(id) || int8send(seq) || substr(bit_send(bits), 5, :width), '' ORDER BY id) AS records
    FROM (SELECT id, seq, bits FROM search_keys WHERE namespace = :namespace AND id >= (SELECT :first::bigint)
          ORDER BY id LIMIT {page}) k"""


@dataclass
class HeldKeys:
    """Only the filter's statement decides what is returned, so a key whose memory is gone does no harm."""

    width: int
    table: KeyTable = field(default_factory=KeyTable)
    newest: bytes = b""
    """The last key's record. Writers take turns, so a namespace's keys are committed in the order of their ids."""

    async def catch_up(self, session: Session, known: bytes) -> bool:
        """Add the keys that follow `known`, which was the newest before the session's transaction began.

        False if the database lacks that one: the index was rebuilt, or the database restored, so these are of no use.
        """
        shape = np.dtype([("id", ">i8"), ("seq", ">i8"), ("bits", np.uint8, (self.width,))])
        while True:
            [row] = await session.run(_RECORDS.format(page=_PAGE), first=_id(known), width=self.width)
            page: bytes = row["records"] or b""
            if not page.startswith(known):
                return False
            known, records = page[-shape.itemsize :], np.frombuffer(page, dtype=shape)
            # Another request may have added some of them meanwhile.
            if _id(known) > _id(self.newest):
                new = records[records["id"] > _id(self.newest)]
                self.table.append(new["seq"], new["bits"])
                self.newest = known
            if len(records) < _PAGE:
                return True


def _id(record: bytes) -> int:
    return int.from_bytes(record[:_ID_BYTES])
