"""The corpus that would be published, for assets outside the routine run.

    reader = Reader(warehouse)
    for shard in reader.shards(reader.filings.filter(filing_year=2024)):
        captions = shard.embedded().filter(role="caption")
        vectors = captions["embedding"].to_numpy()

A shard is of up to 16 filings, so memory stays bounded if you keep only what you need of each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from riskassets.errors import UserError
from riskassets.risks.context import counted_sentences
from riskassets.risks.model import Model
from riskassets.store.snapshots import SHARDED, read_parquet
from riskassets.store.warehouse import Warehouse


@dataclass(frozen=True)
class Shard:
    filings: pl.DataFrame  # its rows of `Reader.filings`
    _paths: dict[str, Path]
    _warehouse: Warehouse

    def read(self, asset: str) -> pl.DataFrame:
        """Its filings' rows of sentences, risk_factors, risk_mentions, embeddings or keyword_scores, in order."""
        with self._warehouse.mending():
            rows = read_parquet(self._paths[asset])
        return rows.filter(pl.col("filing_id").is_in(self.filings["filing_id"].implode()))

    def embedded(self) -> pl.DataFrame:
        """Captions and body, each with its int8 `embedding` and a `factor` that is distinct in the shard."""
        return counted_sentences(self.read("sentences")).with_columns(self.read("embeddings")["embedding"])


class Reader:
    """`filings` has a row for each counted filing whose risk factors were found, by year and CIK. Its columns are
    those of the table `filings`, and company, ticker, tickers, sic and industry as that filing gives them.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        with warehouse.mending(), warehouse.publishing_lock():
            self.releases = warehouse.publishable()
            filings = warehouse.filings().filter("counted", section_status="found")
        self.filings = filings.with_columns(ticker=pl.col("tickers").list.first()).sort("filing_year", "cik")

    def shards(self, filings: pl.DataFrame | None = None) -> Iterator[Shard]:
        """Those that hold these rows of `self.filings`; by default, all."""
        chosen = self.filings if filings is None else filings
        for (number, place), group in chosen.group_by("filing_year", "shard", maintain_order=True):
            year, shards = self._warehouse.year(number), self.releases[number].shards
            yield Shard(group, {asset: year.path(asset, shards[asset][place]) for asset in SHARDED}, self._warehouse)

    def model(self) -> Model:
        """The model of the stored embeddings. Call it before using them: it refuses a mix, or an older model's."""
        model = self._warehouse.calibration().model
        if any(release.versions["model"] != model.version for release in self.releases.values()):
            raise UserError(f"The embeddings in {self._warehouse.root} are of another model; run `riskassets rebuild`")
        return model
