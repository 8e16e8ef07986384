"""The invariants of salience, strength and the forgetting curve."""

from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve import retention
from pensyve.models.fields import MemoryType, Source

THEN = datetime(2026, 1, 1, tzinfo=UTC)
types, shares = st.sampled_from(get_args(MemoryType)), st.floats(0, 1)
strengths = shares.map(retention.initial_strength)


def left(memory_type, strength, days):
    return retention.retention(memory_type, strength, THEN, THEN + timedelta(days=days))


@given(st.text(), types, st.sampled_from(get_args(Source)), shares, shares, shares)
def test_salience_is_a_share_that_grows_with_surprise(text, memory_type, source, confidence, one, other):
    low, high = (retention.salience(text, memory_type, source, confidence, s) for s in sorted((one, other)))
    assert 0 <= low <= high <= 1


@given(strengths, st.lists(st.tuples(shares, st.sampled_from(get_args(retention.Evidence)))))
def test_strength_only_rises_and_is_bounded(strength, events):
    for retained, evidence in events:
        stronger = retention.reinforced(strength, retained, evidence)
        assert strength <= stronger <= retention.MAX_STRENGTH
        strength = stronger


def test_a_burst_of_repeats_is_no_evidence():
    assert retention.reinforced(1, left("semantic", 1, 0.001), "restated") == 1
    assert retention.reinforced(1, left("semantic", 1, 100), "restated") > retention.reinforced(1, 0.99, "restated") > 1


@given(types, strengths, st.floats(0, 2000))
def test_the_curve_is_exponential_and_a_clock_that_went_back_does_no_harm(memory_type, strength, days):
    assert left(memory_type, strength, 2 * days) == pytest.approx(left(memory_type, strength, days) ** 2)
    assert left(memory_type, strength, -days) == 1


@given(types, strengths)
def test_nothing_fades_before_the_soonest_time(memory_type, strength):
    assert not retention.should_forget(left(memory_type, strength, retention.soonest_fading(memory_type).days))


@given(types, shares)
def test_only_a_faded_unpinned_episodic_memory_is_archived(memory_type, retained):
    assert not retention.should_archive(memory_type, retained, pinned=True)
    if retention.should_archive(memory_type, retained, pinned=False):
        assert memory_type == "episodic"
        assert retention.should_forget(retained)
