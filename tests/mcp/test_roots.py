"""A client that starts the server outside the project, and offers its folders as roots."""

import json
import subprocess


def test_tools_work_in_the_clients_root_and_follow_it_when_it_changes(product):
    shop, blog = product.repo("my shöp"), product.repo("blog")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(product.command("pensyve-mcp"), cwd=product.project, env=product.env, **pipes) as server:

        def exchange(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return None if "id" not in message else json.loads(server.stdout.readline())

        def project(*roots):
            reply = exchange(id=2, method="tools/call", params={"name": "pensyve_status"})
            if roots:
                assert reply["method"] == "roots/list"
                reply = exchange(id=reply["id"], result={"roots": [{"uri": uri} for uri in roots]})
            return json.loads(reply["result"]["content"][0]["text"])["project"].rpartition("-")[0]

        exchange(id=1, method="initialize", params={"capabilities": {"roots": {"listChanged": True}}})
        assert project("https://example.com/x", shop.as_uri(), blog.as_uri()) == "my shöp"
        assert project() == "my shöp"
        exchange(method="notifications/roots/list_changed")
        assert project(blog.as_uri(), product.project.as_uri()) == "project"
