"""What the Dagster UI shows of an asset: its columns, their lineage, and a preview."""

from typing import Any

import dagster as dg
import polars as pl

from riskassets.store.schema import TABLES

PREVIEW_ROWS = 10
PREVIEW_CHARACTERS = 200
SENTENCE_CHARACTERS = 600


def column_lineage(**sources: str) -> dict[str, Any]:
    """For each column, the `asset.column`s that it is computed from, with spaces between."""
    deps = {
        column: [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in (s.split(".") for s in names.split())]
        for column, names in sources.items()
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)}


def copied(asset: str, *columns: str) -> dict[str, str]:
    """The lineage of columns that come unchanged from `asset`."""
    return {column: f"{asset}.{column}" for column in columns}


def describe(rows: pl.LazyFrame, table: str) -> dict[str, Any]:
    documented = {column.name: column.description for t in TABLES if t.name == table for column in t.columns}
    head = rows.head(PREVIEW_ROWS).collect()
    columns = [dg.TableColumn(name, str(dtype), documented.get(name)) for name, dtype in head.schema.items()]
    return {
        "dagster/row_count": rows.select(pl.len()).collect().item(),
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": text_table(head, PREVIEW_CHARACTERS),
    }


def text_table(rows: pl.DataFrame, width: int = SENTENCE_CHARACTERS) -> dg.TableMetadataValue:
    """A table and never Markdown, so that a filing's text stays text."""
    records = [dg.TableRecord({name: _cell(value)[:width] for name, value in row.items()}) for row in rows.to_dicts()]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in rows.columns]))


def _cell(value: object) -> str:
    return "" if value is None else str(value)
