"""A clock that tests move."""

from datetime import UTC, datetime, timedelta


class FakeClock:
    """Each reading is a millisecond later than the last, so that events keep their order."""

    def __init__(self, start=datetime(2026, 6, 1, 12, tzinfo=UTC)):
        self.now = start

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)
