"""The assets of `riskassets signals`. They stay out of the routine jobs."""

from pathlib import Path
from typing import Literal

import dagster as dg
import polars as pl
from pydantic import Field

from riskassets.defs.metadata import column_lineage, describe, text_table
from riskassets.defs.resources import WarehouseFolder
from riskassets.store.snapshots import content_key
from riskassets.store.volatility_tables import VOLATILITY_RANKS


class PriceFile(dg.Config):
    path: str | None = Field(None, description="CSV or Parquet of ticker or cik, date, adj_close. Else the last one.")


class Ranking(dg.Config):
    ranker: Literal["tfidf", "hive"] = Field("tfidf", description="What reads the text. hive needs torch.")


def _version(rows: pl.DataFrame) -> dg.DataVersion:
    return dg.DataVersion(content_key(rows.hash_rows().sum()))


@dg.asset(deps=["counted_filings"], group_name="signals", kinds={"parquet"}, metadata=column_lineage())
def prices(config: PriceFile, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """A clean copy of your daily prices. A file that matches no company is refused."""
    from riskassets.steps.volatility import import_prices

    rows, notes = import_prices(warehouse.open(), Path(config.path).expanduser() if config.path else None)
    metadata = describe(rows.lazy(), "prices") | {"notes": dg.MetadataValue.json(notes)}
    return dg.MaterializeResult(metadata=metadata, data_version=_version(rows))


@dg.asset(
    deps=["prices", "counted_filings", "sentences", "risk_mentions"],
    group_name="signals",
    kinds={"parquet"},
    metadata=column_lineage(
        **dict.fromkeys(("score", "text_score", "percentile"), "sentences.text prices.adj_close"),
        **dict.fromkeys(
            ("price_score", "realized_volatility", "trailing_volatility"),
            "prices.adj_close counted_filings.filing_date",
        ),
    ),
)
def volatility_ranks(config: Ranking, warehouse: WarehouseFolder) -> dg.MaterializeResult:
    """Each filing's rank by the next year's volatility, from its text and earlier prices, and what lies behind it."""
    from riskassets.steps.volatility import rank_and_save

    tables = rank_and_save(warehouse.open(), config.ranker)
    ranks = tables["volatility_ranks"].select(VOLATILITY_RANKS.names)
    metadata = describe(ranks.lazy(), "volatility_ranks") | {"rankers": text_table(tables["volatility_rankers"])}
    return dg.MaterializeResult(metadata=metadata, data_version=_version(ranks))


volatility_assets = [prices, volatility_ranks]
volatility_job = dg.define_asset_job(
    "volatility", volatility_assets, description="Imports prices, and ranks every filing by volatility."
)
