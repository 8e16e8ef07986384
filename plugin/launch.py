# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""What the hosts start. It needs only the standard library, so it answers before Pensyve is even installed.

launch.py                        serve MCP on standard input and output, with the tool that hooks call
launch.py serve HOST [FOLDER]    serve MCP without that tool, and take the host's hooks on a socket in FOLDER
launch.py send HOST FOLDER PID   pass one command hook to the launcher that the process PID started; with
                                 `--progress` after it, a message for the user is printed as a line of its own
launch.py hook                   answer one command hook; what follows, such as `--host NAME`, goes to `pensyve hook`
launch.py install                build the server's environment, unless it is there
launch.py setup [OPTIONS]        do that, then run `pensyve setup` in it
"""

import os
import sys


def main(arguments: list[str]) -> int:
    # Nothing may be written in the plugin's folder: Codex withdraws the user's approval of the hooks when it changes.
    sys.dont_write_bytecode = True
    sys.path.insert(0, os.path.dirname(__file__))  # noqa: PTH120

    # Each job imports only its own modules, since Codex waits one second for the tool list.
    match arguments:
        case []:
            from launcher.relay import serve

            return serve()
        case ["serve", host, *folder] if len(folder) < 2:
            from launcher.relay import serve

            return serve(host, *folder)
        case ["send", host, sockets, host_process, *options]:
            from launcher.hook_sender import send

            return send(host, sockets, host_process, as_progress="--progress" in options)
        case ["hook", *options]:
            from launcher.command_hook import answer

            print(answer(options, sys.stdin.buffer.read()))
            return 0
        case ["install"]:
            from launcher.installer import install

            return install()
        case ["setup", *options]:
            from launcher.installer import set_up

            return set_up(options)
    print(__doc__, file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
