"""A git repository over HTTP, since neither host takes a `file://` address."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler


def git_handler(folder):
    """Serves the repositories in `folder` through git's own CGI program."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            path, _, query = self.path.partition("?")
            variables = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("content-type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
            }
            request = self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(200)
            self.flush_headers()
            self.wfile.write(subprocess.check_output(["git", "http-backend"], input=request, env=variables))

        do_POST = do_GET

    return Handler
