"""Running the UI's jobs from the command line."""

import os
from contextlib import nullcontext
from functools import cache
from typing import Any

import dagster as dg

from riskassets.definitions import defs
from riskassets.store.warehouse import Warehouse


@cache
def _unsaved() -> dg.DagsterInstance:
    """One for all of a command's runs, as it takes a third of a second to make."""
    return dg.DagsterInstance.ephemeral()


def launch(job: str, warehouse: Warehouse, year: int | None = None, **asset_configs: dict[str, Any]) -> dict[str, Any]:
    """Returns each asset's metadata, or raises what one raised. `llm` configures that resource, not an asset.

    With DAGSTER_HOME set, the run shows in that instance's UI.
    """
    resources = {
        "warehouse": {"path": str(warehouse.root), "scheduler": warehouse.scheduler},
        "llm": asset_configs.pop("llm", None),
    }
    config = {
        "resources": {name: {"config": settings} for name, settings in resources.items() if settings},
        "ops": {asset: {"config": settings} for asset, settings in asset_configs.items()},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    key = str(year) if year else None
    with dg.DagsterInstance.get() if os.environ.get("DAGSTER_HOME") else nullcontext(_unsaved()) as instance:
        try:
            run = defs.resolve_job_def(job).execute_in_process(config, instance, partition_key=key)
        except dg.DagsterExecutionInterruptedError as error:
            raise KeyboardInterrupt from error
    made = (event.materialization for event in run.get_asset_materialization_events())
    return {one.asset_key.path[-1]: {name: entry.value for name, entry in one.metadata.items()} for one in made}
