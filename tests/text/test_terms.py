import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.text.splitting import PASSAGE_LENGTH, passages
from pensyve.text.terms import MAX_TERM_LENGTH, links, query_terms, terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("set draft_grace_minutes", "draftGraceMinutes"),
        ("see DraftGraceMinutes", "grace"),
        ("the X-Request-Id header", "x_request_id"),
        ("HTTPServer", "http server"),
        ("fails with TS2345", "ts 2345"),
        ("in src/billing/gateway.py", "gateway.py"),
        ("the Café's tables", "cafe table"),
        ("部署前先运行migrate脚本", "部署"),
        ("部署前先运行migrate脚本", "migrate"),
        ("部署前先运行migrate脚本", "署"),
        ("デプロイの前に", "デプロイ"),
        ("배포는 금요일에", "배포"),
        ("ＡＰＩ", "api"),
        ("Развёртывание", "развертывание"),
    ],
)
def test_a_text_holds_the_terms_of_other_ways_to_write_it(text, query):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(terms(text))


def test_stop_words_count_only_alone_or_as_names():
    assert query_terms("what is the port") == ["port"]
    assert query_terms("to be or not to be") == ["to", "be", "or", "not"]
    assert query_terms("can the CAN bus") == ["can", "bus"]


def test_links_are_the_entity_and_names_in_code():
    found = links("Call drain_outbox in sync.ts when it fails with E1042, e.g. at night", "Sync Engine")
    assert found == [terms(name)[-1] for name in ("SyncEngine", "drainOutbox", "sync.ts")] + ["e1042"]


@given(st.text())
def test_every_term_is_a_short_run_of_letters_and_digits(text):
    assert all(term.isalnum() and len(term) <= MAX_TERM_LENGTH for term in terms(text) + links(text, text))
    assert set(query_terms(text)) <= set(terms(text))


@given(st.lists(st.sampled_from(["word", " ", ". ", "\n", "\n\n", "x" * 700, "部署。"]), max_size=400).map("".join))
def test_passages_are_short_and_leave_nothing_out(text):
    pieces = passages(text)
    assert all(len(piece) <= PASSAGE_LENGTH for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
