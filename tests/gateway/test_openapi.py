"""Generated requests, valid and not, against the OpenAPI description."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support.product import BIN
from tests.support.served import Served


def test_no_request_fails_the_gateway_or_gets_an_undescribed_reply(product):
    with ThreadPoolExecutor() as pool, Served(product) as served:
        pool.submit(served.process.stderr.read)
        options = ["--seed=1", "--max-examples=8", "--phases=fuzzing", "--generation-database=none", "--no-color"]
        checks = "--checks=not_a_server_error,content_type_conformance,response_schema_conformance"
        command = [BIN / "schemathesis", "run", f"{served.url}/openapi.json", *options, checks]
        done = subprocess.run(command, cwd=product.root, capture_output=True, encoding="utf-8", timeout=600)
        served.process.terminate()
    assert done.returncode == 0, done.stdout + done.stderr


async def test_the_description_has_no_internal_part(gateway):
    described = (await gateway.http().get("/openapi.json")).text
    assert "/v1/recall_grouped" in described
    assert "anchors" not in described
    assert "/internal" not in described


async def test_each_operation_and_body_has_a_name_of_its_own(gateway):
    spec = gateway.app.openapi()
    operations = [operation for item in spec["paths"].values() for operation in item.values()]
    by_name = {operation["operationId"]: operation for operation in operations}
    assert len(by_name) == len(operations)
    assert by_name.keys() >= {"remember", "recall_grouped", "start_episode", "get_memory"}
    for name, operation in by_name.items():
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            title = f"{name.title().replace('_', '')}Request"
            assert body["schema"] == {"$ref": f"#/components/schemas/{title}"}
            assert spec["components"]["schemas"][title]["properties"]
