"""LoCoMo evidence recall on SQLite and on Postgres, through the MCP tools.

    uv run python -m benchmarks.parity LOCOMO_FILE...

On Postgres the conversations are tenants of one database. Needs initdb on PATH.
"""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks import corpora, quality
from tests.support.cluster import OWNER, Cluster


def measured(files: list[Path], **variables: str) -> dict[str, float]:
    measures: quality.Measures = defaultdict(list)
    for number, file in enumerate(files):
        with quality.fresh_server(PENSYVE_NAMESPACE=f"conversation {number}", **variables) as server:
            quality.locomo(server, corpora.read(file), measures)
    means = {name: round(statistics.fmean(each), 3) for name, each in measures.items()}
    return {"questions": len(measures["recall@10"]), **means}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    files = parser.parse_args().files
    with Cluster() as cluster:
        postgres = measured(files, PENSYVE_DATABASE_URL=cluster.url(cluster.database(), OWNER))
    print(json.dumps({"sqlite": measured(files), "postgres": postgres}))


if __name__ == "__main__":
    main()
