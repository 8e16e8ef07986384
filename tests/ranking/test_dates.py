from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.ranking.dates import periods

WEDNESDAY = datetime(2026, 6, 10, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 2025-03-14", "2025-03-14", "2025-03-14"),
        ("the 3rd of May, 2024", "2024-05-03", "2024-05-03"),
        ("on October 13, 2023", "2023-10-13", "2023-10-13"),
        ("on Dec 24", "2025-12-24", "2025-12-24"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("in december", "2025-12-01", "2025-12-31"),
        ("this May", "2026-05-01", "2026-05-31"),
        ("in may when we moved", "2026-05-01", "2026-05-31"),
        ("in May regarding the cache", "2026-05-01", "2026-05-31"),
        ("on 3 may", "2026-05-03", "2026-05-03"),
        ("from 2021 to 2023", "2021-01-01", "2021-12-31"),
        ("in the summer of 2022 as we moved", "2022-01-01", "2022-12-31"),
        ("in 2022", "2022-01-01", "2022-12-31"),
        ("today", "2026-06-10", "2026-06-10"),
        ("Yesterday", "2026-06-09", "2026-06-09"),
        ("the day before yesterday", "2026-06-08", "2026-06-08"),
        ("3 days ago", "2026-06-07", "2026-06-07"),
        ("two weeks ago", "2026-05-24", "2026-05-30"),
        ("last week", "2026-06-01", "2026-06-07"),
        ("last weekend", "2026-06-06", "2026-06-07"),
        ("this month", "2026-06-01", "2026-06-30"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("last Friday", "2026-06-05", "2026-06-05"),
        ("in the last 3 days", "2026-06-07", "2026-06-10"),
        ("over the past week", "2026-06-03", "2026-06-10"),
    ],
)
def test_a_named_period(text, first, last):
    [period] = periods(f"what broke {text}?", WEDNESDAY)
    assert str(period.start.date()) == first
    assert str((period.end - timedelta(days=1)).date()) == last


@pytest.mark.parametrize(
    "text",
    [
        *["it may fail", "port 2022", "march through the list", "on 2026-02-31", "a weekly job"],
        *["this may fail", "This may not work", "step 2 may take a while", "the last may be empty"],
        *[
            "from 2000 to 5000",
            "a timeout of 2000",
            "in 2000 ms",
            "around 2000 rows",
            "raise the cap from 2000 to 2020",
        ],
        *["from 2048", "batches of 2000 items"],
    ],
)
def test_text_that_names_none(text):
    assert periods(text, WEDNESDAY) == []


@given(
    st.lists(
        st.sampled_from(
            [
                "in",
                "last",
                "the",
                "past",
                "999",
                "0",
                "31",
                "29",
                "feb",
                "may",
                "2024",
                "years",
                "days",
                "ago",
                "of",
                "this",
                "week",
            ]
        )
    )
)
def test_any_wording_gives_periods_that_run_forwards(words):
    assert all(start < end for start, end in periods(" ".join(words), WEDNESDAY))
