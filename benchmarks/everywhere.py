"""Times every view, the commands that have no benchmark of their own, and each asset of the daily run.

usage: everywhere.py WAREHOUSE --corpus DIR

It adds 50 altered filings to the warehouse's latest year, so give it a copy. `explorer.py` times the pages.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
from measuring import RISKASSETS, altered_filings, measure

from riskassets.definitions import defs
from riskassets.store.views import VIEWS
from riskassets.store.warehouse import Warehouse

COMMANDS = ("sources list", "run", "rebuild", "rollback", "rollback")
FIRST_CIK = 3_000_000


def time_views(warehouse: Warehouse) -> None:
    with duckdb.connect(warehouse.database, read_only=True) as db:
        for view in VIEWS:
            started = time.monotonic()
            rows = len(db.table(view.name).to_arrow_table())
            print(f"view {view.name}: {time.monotonic() - started:.2f} s for {rows:,} rows", flush=True)


def time_assets(warehouse: Warehouse, corpus: Path, scratch: Path) -> None:
    year = max(warehouse.releases())
    folder = altered_filings(corpus, scratch / "filings", range(FIRST_CIK, FIRST_CIK + 50), year)
    config = {
        "resources": {"warehouse": {"config": {"path": str(warehouse.root)}}},
        "ops": {"filings": {"config": {"folder": str(folder)}}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    run = defs.resolve_job_def("daily").execute_in_process(config, partition_key=str(year))
    for event in run.get_step_success_events():
        print(f"asset {event.step_key}: {event.event_specific_data.duration_ms / 1000:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", type=lambda folder: Warehouse(Path(folder)))
    parser.add_argument("--corpus", type=Path, required=True)
    args = parser.parse_args()
    time_views(args.warehouse)
    with tempfile.TemporaryDirectory() as scratch:
        time_assets(args.warehouse, args.corpus, Path(scratch))
        for command in COMMANDS:
            print(f"{command}: {measure(RISKASSETS, *command.split(), '--warehouse', args.warehouse.root)}", flush=True)
