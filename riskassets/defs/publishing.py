"""The published file."""

from typing import Any

import dagster as dg
import polars as pl

from riskassets.defs.metadata import column_lineage, describe
from riskassets.defs.resources import WarehouseFolder
from riskassets.steps.analysing import catch_up
from riskassets.store import schema
from riskassets.store.database import ASSET_OF_TABLE
from riskassets.store.publish import fingerprint, publish

_SOURCES = ASSET_OF_TABLE | {"thresholds": "thresholds"}
_LINEAGE = {
    f"{table.name}.{column}": f"{_SOURCES[table.name]}.{column}"
    for table in schema.TABLES
    if table.name in _SOURCES
    for column in table.names
}


@dg.asset(
    deps=sorted(_SOURCES.values()), group_name="publishing", kinds={"duckdb"}, metadata=column_lineage(**_LINEAGE)
)
def duckdb_file(warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """riskassets.duckdb: every year's last good data, swapped in whole. Left alone when nothing has changed."""
    opened = warehouse.open()
    rows = publish(opened, catch_up)
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(opened.database), "changed": rows is not None}
    if rows:
        metadata["preview"] = describe(pl.LazyFrame({"table": list(rows), "rows": list(rows.values())}), "")["preview"]
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(fingerprint(opened)))
