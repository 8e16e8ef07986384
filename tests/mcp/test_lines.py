import json

from hypothesis import given
from hypothesis import strategies as st

from pensyve.mcp.stdio import whole_characters


@given(st.lists(st.sampled_from(["\ud83d", "\ude42", "🙂", "\\", "ud83d", "\n", "한", '"', "u"])).map("".join))
def test_only_half_characters_are_replaced(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert json.loads(whole_characters(json.dumps(text))) == expected


def test_the_server_answers_a_message_that_holds_half_a_character(product):
    with product.mcp() as server:
        assert server.call("remember", entity="log", fact="It ends in \ud83d")["content"] == "It ends in \ufffd"
        assert server.hook("PostToolUse", tool_name="Bash", tool_response={"stdout": "ok \ud83d"}) == {}
