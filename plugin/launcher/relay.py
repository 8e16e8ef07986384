"""Stands between the host and the real server, and answers for it whenever it can't.

Threads only read pipes and post events. All state changes on the main thread, which alone writes to the host.
"""

import json
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from launcher import handshake
from launcher.handshake import Message, member
from launcher.missed_start import note_if_start
from launcher.supervisor import Server

# Both are below what the hosts allow: 10 s in the hooks files, and Codex's 60 s for a tool call.
HOOK_SECONDS = 8.0
INSTALL_WAIT_SECONDS = 50.0
# A server that is silent through this many hooks in a row is taken to be hung, and replaced.
MOST_MISSED_HOOKS = 2
# After this many stops within the pause, or one failed install, no server is started until the pause is over.
MOST_STOPS = 3
PAUSE_SECONDS = 60.0

_HOOK_TOOL = "pensyve_hook"
_GREETING_ID = "pensyve-launcher-initialize"
_SLOW = (
    "Pensyve's server was too slow to answer, so this step went without memory. If it goes on, run `pensyve doctor`."
)


class Call:
    """A tool call that has not been answered yet."""

    def __init__(self, request: Message, answer: Callable[[Message], None]) -> None:
        self.request, self.answer = request, answer
        self.is_hook = member(request, "params", "name") == _HOOK_TOOL
        self.deadline: float | None = time.monotonic() + (HOOK_SECONDS if self.is_hook else INSTALL_WAIT_SECONDS)


class Relay:
    def __init__(self, host: str | None) -> None:
        """A host is named if its hooks are commands. It would offer the hooks' tool to the model, so it gets none."""
        self._host = host
        self._events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._calls: dict[str | int, Call] = {}
        self._server: Server | None = None
        self._phase = "starting"
        self._trouble = ""
        self._told: set[str] = set()
        self._stops: list[float] = []
        self._paused_until = 0.0
        self._greeting: Message | None = None
        self._greeted = False
        self._missed_hooks = 0
        self._ending = False

    def post(self, kind: str, detail: Any = None) -> None:
        self._events.put((kind, detail))

    def run(self, sockets: str | None) -> None:
        """Hooks are taken on a socket in that folder, until the host ends."""
        try:
            with ExitStack() as stack:
                if sockets:
                    from launcher.hook_listener import listening

                    stack.enter_context(listening(sockets, lambda *hook: self.post("hook", hook)))
                threading.Thread(target=_read_host, args=(self,), daemon=True).start()
                self._start_server()
                while (event := self._next_event())[0] != "closed":
                    self._handle(*event)
        finally:
            self._finish()

    def _next_event(self) -> tuple[str, Any]:
        while True:
            now = time.monotonic()
            for key, call in list(self._calls.items()):
                if call.deadline is not None and call.deadline <= now:
                    self._give_up(self._calls.pop(key))
            waits = [call.deadline - now for call in self._calls.values() if call.deadline is not None]
            with suppress(queue.Empty):
                return self._events.get(timeout=min(waits, default=None))

    def _give_up(self, call: Call) -> None:
        self._decline(call, self._trouble if self._phase == "installing" else _SLOW)
        if self._server and self._phase == "started":
            self._missed_hooks += 1
            if self._missed_hooks >= MOST_MISSED_HOOKS:
                self._server.kill()

    def _handle(self, kind: str, detail: Any) -> None:
        if kind == "input":
            self._from_host(detail)
        elif kind == "hook":
            self._from_hook(*detail)
        elif kind == "output":
            self._from_server(detail)
        elif kind == "started":
            self._phase, self._greeted, self._missed_hooks = kind, False, 0
            for call in self._calls.values():
                self._forward(call)
        elif kind == "installing":
            self._phase, self._trouble = kind, detail
            for key in [key for key, call in self._calls.items() if call.is_hook]:
                self._decline(self._calls.pop(key), detail)
        else:
            self._lose_server(kind, detail)

    def _from_host(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            _write(handshake.failure(None, handshake.PARSE_ERROR, "Parse error"))
            return
        if not isinstance(message, dict) or not isinstance(message.get("id", 0), str | int):
            _write(handshake.failure(None, handshake.INVALID_REQUEST, "Invalid request"))
        elif "id" not in message or "method" not in message:
            self._pass_on(message)
        elif message["method"] == "tools/call":
            call = Call(message, _write)
            if call.is_hook and self._host:
                _write(handshake.tool_result(message, f"unknown tool {_HOOK_TOOL}", is_error=True))
            else:
                self._accept(call)
        else:
            if message["method"] == "initialize":
                self._greeting = message | {"id": _GREETING_ID}
            _write(handshake.answer(message, hidden=_HOOK_TOOL if self._host else None))

    def _from_hook(self, event: Message, reply: Callable[[str], None]) -> None:
        def answer(message: Message) -> None:
            result = message.get("result")
            reply(result["content"][0]["text"] if result and not result.get("isError") else "{}")

        # The model's shell can reach the socket too, and must not pose as a host whose hooks carry the user's word.
        params = {"name": _HOOK_TOOL, "arguments": event | {"host": self._host}}
        key = f"pensyve-hook-{os.urandom(8).hex()}"
        self._accept(Call({"jsonrpc": "2.0", "id": key, "method": "tools/call", "params": params}, answer))

    def _pass_on(self, message: Message) -> None:
        """A notification, or the host's reply to a request from the server."""
        if message.get("method") == "notifications/cancelled":
            cancelled = member(message, "params", "requestId")
            self._calls = {key: call for key, call in self._calls.items() if key != cancelled}
        if self._phase == "started" and message.get("method") != "notifications/initialized":
            self._send(message)

    def _accept(self, call: Call) -> None:
        self._start_server()
        if self._server is None or (call.is_hook and self._phase == "installing"):
            self._decline(call, self._trouble)
            return
        self._calls[call.request["id"]] = call
        if self._phase == "started":
            self._forward(call)

    def _forward(self, call: Call) -> None:
        if not call.is_hook:
            call.deadline = None
        self._send(call.request)

    def _send(self, message: Message) -> None:
        assert self._server
        if self._greeting and not self._greeted:
            # On the older protocols, each new server refuses calls until it has had the host's handshake.
            self._greeted = True
            self._server.send(_encode(self._greeting))
            self._server.send(_encode({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        self._server.send(_encode(message))

    def _from_server(self, line: bytes) -> None:
        self._missed_hooks = 0
        try:
            message = json.loads(line)
        except ValueError:
            return  # Stray output from a library must not reach the host.
        if member(message, "method"):
            _write(message)
        elif member(message, "id") in self._calls:  # Not the replayed handshake's reply, or one that came too late.
            self._calls.pop(message["id"]).answer(message)

    def _start_server(self) -> None:
        if self._server is None and time.monotonic() >= self._paused_until:
            self._server, self._phase = Server(self.post), "starting"

    def _lose_server(self, kind: str, reason: str) -> None:
        """Calls in flight are refused, not sent again: one of them may be what stopped the server."""
        now = time.monotonic()
        self._server, self._phase, self._trouble = None, kind, reason
        self._stops = [*(stop for stop in self._stops if now - stop < PAUSE_SECONDS), now]
        if kind == "uninstalled" or len(self._stops) >= MOST_STOPS:
            self._paused_until = now + PAUSE_SECONDS
        while self._calls:
            self._decline(self._calls.popitem()[1], reason)
        if kind == "stopped":
            self._start_server()

    def _decline(self, call: Call, reason: str) -> None:
        """The model hears the reason at each call; the user, through a hook, once."""
        text = os.fsencode(reason).decode("utf-8", "replace")
        if call.is_hook and self._host and self._ending:
            text = ""  # The hook's own process then does the work, such as capturing the last turn.
        elif call.is_hook:
            note_if_start(member(call.request, "params", "arguments"))
            text = json.dumps({} if reason in self._told else {"systemMessage": text})
            self._told.add(reason)
        call.answer(handshake.tool_result(call.request, text, is_error=not call.is_hook))

    def _finish(self) -> None:
        """Let the server complete what it was sent, pass its last replies on, and leave no process behind."""
        self._ending, self._paused_until = True, float("inf")
        with suppress(queue.Empty, OSError):
            while self._server and self._phase == "starting":
                self._handle_unless_closed(self._events.get(timeout=HOOK_SECONDS))
        if self._server:
            self._server.stop()
        with suppress(queue.Empty, OSError):
            while self._calls and self._phase == "started":
                self._handle_unless_closed(self._events.get(timeout=1))

    def _handle_unless_closed(self, event: tuple[str, Any]) -> None:
        if event[0] != "closed":
            self._handle(*event)


def serve(host: str | None = None, sockets: str | None = None) -> int:
    relay = Relay(host)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: relay.post("closed"))
    with suppress(BrokenPipeError):
        relay.run(sockets)
    return 0


def _read_host(relay: Relay) -> None:
    # Its own reader: at exit, Python aborts if a thread is still blocked on `sys.stdin`.
    with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        for line in pipe:
            if line.strip():
                relay.post("input", line)
    relay.post("closed")


def _encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode("ascii") + b"\n"


def _write(message: Message) -> None:
    sys.stdout.buffer.write(_encode(message))
    sys.stdout.buffer.flush()
