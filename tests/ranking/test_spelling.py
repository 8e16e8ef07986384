import pytest

from pensyve.ranking import spelling
from pensyve.text.terms import terms

STORED = dict.fromkeys(terms("Run the migration before you read kubernetes logs; call mark_booted. It is a flake."), 1)


def mend(text):
    return spelling.mended(text, spelling.guesses(text, STORED, {"flame"}.__contains__), STORED)


@pytest.mark.parametrize("typo", ["migartion", "migraton", "migrattion", "migretion"])
def test_one_slip_is_mended(typo):
    assert terms(mend(f"run the {typo}")) == terms("run the migration")


def test_a_slip_inside_an_identifier_is_mended_in_its_style():
    assert mend("who calls markBoted") == "who calls markBooted"
    assert mend("MARK_BOOTDE") == "MARK_BOOTED"


@pytest.mark.parametrize("text", ["flame", "readme", "rnu", "kuberentse", "migration"])
def test_real_words_short_words_and_distant_words_stay(text):
    assert mend(text) == text
