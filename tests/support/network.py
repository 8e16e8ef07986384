"""Free ports, and a namespace with only loopback, in which a real host reaches the test's servers and nothing else."""

import os
import secrets
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import ThreadingHTTPServer

# Runs inside the namespace and keeps it alive. A socket belongs to the namespace that made it, so the test process
# can serve on the ones handed out here without leaving its own.
_KEEPER = """
import socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
assert [name for _, name in socket.if_nameindex()] == ["lo"]
channel = socket.socket(fileno=0)
channel.send(b"!")
while channel.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(channel, [b"!"], [listener.fileno()])
"""


def free_port():
    """Below the ports that the system hands out, so that a parallel test is not given it while its server is down."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", 15_000 + secrets.randbelow(15_000))) as probe:
            return probe.getsockname()[1]


class NoNamespaceError(Exception):
    """This machine doesn't let the user make a network namespace."""


class Network:
    def __init__(self):
        self._servers = ExitStack()
        self._root = os.geteuid() == 0
        self._channel, theirs = socket.socketpair()
        with theirs:
            command = ["unshare", "-n" if self._root else "-rn", sys.executable, "-c", _KEEPER]
            self._keeper = subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, encoding="utf-8")
        if not self._channel.recv(1):
            self._channel.close()
            raise NoNamespaceError(self._keeper.communicate()[1].strip())

    def command(self, argv, env):
        """The command line that runs `argv` inside the namespace with exactly the variables in `env`."""
        user = [] if self._root else ["--user", "--preserve-credentials"]
        variables = [f"{name}={value}" for name, value in env.items()]
        return ["nsenter", f"--target={self._keeper.pid}", "--net", *user, "env", "-i", *variables, *map(str, argv)]

    @contextmanager
    def serve(self, handler):
        """Serve HTTP on the namespace's loopback, and yield the address."""
        self._channel.send(b"?")
        _, (descriptor,), _, _ = socket.recv_fds(self._channel, 1, 1)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
            server.socket.close()
            server.socket = socket.socket(fileno=descriptor)
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"
            finally:
                server.shutdown()

    def serve_until_closed(self, handler):
        return self._servers.enter_context(self.serve(handler))

    def close(self):
        self._servers.close()
        self._channel.close()
        self._keeper.communicate()
