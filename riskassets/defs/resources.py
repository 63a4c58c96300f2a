"""Where the assets keep their data, and how it is partitioned."""

from pathlib import Path

import dagster as dg

from riskassets.filings import FIRST_YEAR
from riskassets.store.warehouse import Warehouse

filing_years = dg.TimeWindowPartitionsDefinition(
    start=str(FIRST_YEAR), fmt="%Y", cron_schedule="0 0 1 1 *", end_offset=1
)


class WarehouseFolder(dg.ConfigurableResource):
    """The folder that holds the sources, each asset's data and the published DuckDB file."""

    path: str

    def open(self) -> Warehouse:
        warehouse = Warehouse(Path(self.path))
        warehouse.create()
        return warehouse
