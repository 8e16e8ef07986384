import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.mcp.calls import BUDGET, fitted

texts = st.builds(str.__mul__, st.sampled_from(["a", '"', "\x01", "é\n"]), st.integers(1, 16_000))


@settings(max_examples=25)
@given(st.lists(texts, max_size=100))
def test_any_reply_fits_keeps_its_best_memories_and_owns_up_to_cuts(contents):
    reply = {"memories": [{"id": str(n), "content": content} for n, content in enumerate(contents)]}
    text = fitted(reply)
    result = json.loads(text)
    assert len(text) <= BUDGET
    assert [memory["id"] for memory in result["memories"]] == [str(n) for n in range(len(result["memories"]))]
    assert bool(result["memories"]) == bool(contents)
    assert ("omitted" in result) == (result["memories"] != reply["memories"])
