"""A scripted model that speaks just enough of each host's API: Responses, Messages, chat completions and Gemini's.

Each request of the host's main loop takes one step of the script. When the script is spent, the answer is "done".

    {"text": "hi"}                        a plain answer
    {"tool": "Bash", "args": {...}}       a function call; on Codex it may have a "namespace"
    {"js": "text(await tools.x({}))"}     Codex's code mode
    a callable                            is given the request's body and returns a step

Any step may add "tokens": N, the input usage to report, which provokes compaction when it is large.
"""

import json
import uuid
from http.server import BaseHTTPRequestHandler


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def _responses_events(step):
    if "js" in step:
        item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": "exec", "input": step["js"]}
    elif "tool" in step:
        arguments = json.dumps(step.get("args", {}))
        item = {"type": "function_call", "call_id": _new_id("call"), "name": step["tool"], "arguments": arguments}
        item |= {"namespace": step["namespace"]} if "namespace" in step else {}
    else:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    response_id, used = _new_id("resp"), step.get("tokens", 10)
    usage = {"input_tokens": used, "output_tokens": 1, "total_tokens": used + 1}
    return [
        {"type": "response.created", "response": {"id": response_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
    ]


def _messages_events(step, model):
    if "tool" in step:
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.get("args", {}))}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": step.get("tokens", 10), "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    stop = "tool_use" if "tool" in step else "end_turn"
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


def _chat_events(step):
    delta = {"role": "assistant", "content": step.get("text")}
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step.get("args", {}))}
        delta["tool_calls"] = [{"index": 0, "id": _new_id("call"), "type": "function", "function": function}]
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    used, stop = step.get("tokens", 10), "tool_calls" if "tool" in step else "stop"
    usage = {"prompt_tokens": used, "completion_tokens": 1, "total_tokens": used + 1}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]


def _gemini_reply(step):
    call = {"name": step.get("tool"), "args": step.get("args", {})}
    part, used = {"functionCall": call} if "tool" in step else {"text": step["text"]}, step.get("tokens", 10)
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": used, "totalTokenCount": used + 1}}


def _unnamed_events(events):
    return 200, "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class ScriptedModel:
    """Serve `handler`; `requests` then holds the bodies of the host's main loop, in order."""

    def __init__(self, script=(), extracted="{}"):
        """`extracted` answers the extractor's calls, whose bodies go to `extractions`."""
        self._script, self._extracted = list(script), extracted
        self.extractions = []
        self.requests = []
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
                status, kind, text = answer(self.path.partition("?")[0], body)
                data = text.encode("utf-8")
                self.send_response(status)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

        self.handler = Handler

    def _next_step(self, body):
        self.requests.append(body)
        step = self._script.pop(0) if self._script else {"text": "done"}
        return step(body) if callable(step) else step

    def _step_if_tools(self, body):
        """A request with no tools asks for a title or the like, and must not use up a step."""
        return self._next_step(body) if body.get("tools") else {"text": "ok"}

    def _answer(self, path, body):
        if path.endswith("/chat/completions"):
            return _unnamed_events(_chat_events(self._step_if_tools(body)))
        if path.endswith(":streamGenerateContent"):
            return _unnamed_events([_gemini_reply(self._step_if_tools(body))])
        if path.endswith(":generateContent"):
            return 200, "application/json", json.dumps(_gemini_reply({"text": "ok"}))
        if path.endswith(("/responses", "/messages")) and "You keep the long-term memory" in json.dumps(body):
            self.extractions.append(body)
            step = {"text": self._extracted() if callable(self._extracted) else self._extracted}
            events = _responses_events(step) if "input" in body else _messages_events(step, body["model"])
        elif path.endswith("/responses") and body:
            events = _responses_events(self._next_step(body))
        elif path.endswith("/messages"):
            events = _messages_events(self._step_if_tools(body), body["model"])
        elif path.endswith("/count_tokens"):
            return 200, "application/json", json.dumps({"input_tokens": len(json.dumps(body)) // 4})
        else:
            return 404, "application/json", "{}"
        return 200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
