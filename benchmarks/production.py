"""Tries docs/production.md with a real daemon and webserver: the drop folder, the queue, publishing and an alert.

usage: production.py SCRATCH
"""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import duckdb
from measuring import RISKASSETS
from serving import assets_in_ui, free_port, graphql, running, until

from riskassets.filings.sources import SAMPLE_FOLDER

PROGRAMS, CODE = Path(RISKASSETS).parent, ("-m", "riskassets.definitions")
alerts: list[str] = []


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
        self.send_response(200)
        self.end_headers()


def main(scratch: Path, webhook: str) -> None:
    warehouse, drop, home, port = scratch / "warehouse", scratch / "drop", scratch / "dagster", free_port()
    rows = ["path,cik,filing_date"]

    def put(year: int) -> None:
        shutil.copy(SAMPLE_FOLDER / f"tarnwick/{year}.htm", drop)
        rows.append(f"{year}.htm,1,{year}-03-01")
        (drop / "manifest.csv").write_text("\n".join(rows))

    def published() -> int:
        with duckdb.connect(warehouse / "riskassets.duckdb", read_only=True) as db:
            return len(db.table("filings"))

    drop.mkdir(parents=True), home.mkdir()
    put(2022)
    subprocess.run([RISKASSETS, "run", "--filings", drop, "--warehouse", warehouse], check=True, capture_output=True)
    (home / "dagster.yaml").write_bytes(subprocess.check_output([RISKASSETS, "dagster-config"]))
    settings = {"DAGSTER_HOME": str(home), "RISKASSETS_WAREHOUSE": str(warehouse), "RISKASSETS_ALERT_URL": webhook}
    with (
        running([PROGRAMS / "dagster-daemon", "run", *CODE], scratch, settings),
        running([PROGRAMS / "dagster-webserver", *CODE, "-p", port], scratch, settings),
    ):
        print(f"The UI shows {assets_in_ui(port)} assets", flush=True)
        place = 'repositoryName: "__repository__", repositoryLocationName: "riskassets.definitions"'
        graphql(
            port,
            f'mutation {{ startSensor(sensorSelector: {{{place}, sensorName: "read_new_files"}}) {{ __typename }} }}',
        )
        put(2023)
        until("the dropped filing", lambda: published() == 2)
        print("A dropped filing was read and published", flush=True)

        (warehouse / "data/2024").write_text("a file, where the year needs a folder")
        put(2024)
        print(f"A failed run was posted: {until('the alert', lambda: alerts)[0]}")
        runs = graphql(port, "{ runsOrError { ... on Runs { results { jobName status } } } }")["runsOrError"]["results"]
        print(f"Runs, the last first: {[tuple(run.values()) for run in runs]}")


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        main(Path(sys.argv[1]).resolve(), f"http://127.0.0.1:{server.server_port}/")
