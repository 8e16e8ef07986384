"""A scripted OpenAI-compatible endpoint on a loopback port."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Extractor:
    """Each request takes the next step of `script`, and the last one repeats.

    A step is an HTTP status, the model's answer as text or as an object, raw bytes, or a function that gives a step.
    """

    def __init__(self):
        self.script, self.requests = [{"facts": []}], []
        self.released = threading.Event()
        extractor = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                extractor.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
                step = extractor.script.pop(0) if len(extractor.script) > 1 else extractor.script[0]
                step = step() if callable(step) else step
                answer = {"choices": [{"message": {"content": step if isinstance(step, str) else _json(step)}}]}
                reply = step if isinstance(step, bytes) else json.dumps(answer).encode()
                self.send_response(step if isinstance(step, int) else 200)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def stall(self):
        """A step that answers only once `released` is set."""
        self.released.wait()
        return self.script[0]


def _json(step):
    return json.dumps(step) if isinstance(step, dict) else ""
