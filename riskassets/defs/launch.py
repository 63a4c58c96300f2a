"""Running the UI's jobs from the command line."""

import os
from typing import Any

import dagster as dg

from riskassets.definitions import defs
from riskassets.store.warehouse import Warehouse


def launch(job: str, warehouse: Warehouse, year: int | None = None, **asset_configs: dict[str, Any]) -> None:
    """Raises what an asset raised. With DAGSTER_HOME set, the run shows in that instance's UI."""
    config = {
        "resources": {"warehouse": {"config": {"path": str(warehouse.root)}}},
        "ops": {asset: {"config": settings} for asset, settings in asset_configs.items()},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with dg.DagsterInstance.get() if os.environ.get("DAGSTER_HOME") else dg.DagsterInstance.ephemeral() as instance:
        defs.resolve_job_def(job).execute_in_process(config, instance, partition_key=str(year) if year else None)
