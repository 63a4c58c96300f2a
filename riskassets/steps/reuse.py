"""Four in five of a filing's sentences are the company's of last year, and their embeddings are already stored.

An embedding depends on its text alone, so reusing one changes no result.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from riskassets.errors import Damaged
from riskassets.risks.model import Embeddings, Model
from riskassets.store.snapshots import Snapshot, Year, checked_bytes
from riskassets.store.warehouse import Warehouse

# Another run may be replacing that year's shards. Their sentences are then embedded again.
_UNREADABLE = (OSError, Damaged, pl.exceptions.PolarsError)


class Embedded(NamedTuple):
    """Filings in one shard of another year."""

    sentences: Path
    embeddings: Path
    filing_ids: list[str]


class AdjacentYears:
    def __init__(self, warehouse: Warehouse, year: Year, model_version: str) -> None:
        self._year, self._model_version = year, model_version
        self._adjacent = [warehouse.year(year.number + step) for step in (-1, 1)]

    def same_companies(self, sentences_shard: Path) -> list[Embedded]:
        """Where the filings of the shard's companies were embedded, in the years before and after."""
        if not self._embedded:
            return []
        filings = pl.read_parquet(sentences_shard, columns=["filing_id"], glob=False).unique()
        ciks = self._companies.join(filings, on="filing_id").select("cik").unique()
        found = []
        for year, stored, filings in self._embedded:
            for place, ids in filings.join(ciks, on="cik").group_by("shard").agg("filing_id").iter_rows():
                sentences, embeddings = (year.path(a, stored.shards[a][place]) for a in ("sentences", "embeddings"))
                found.append(Embedded(sentences, embeddings, ids))
        return found

    @cached_property
    def _companies(self) -> pl.DataFrame:
        return self._year.scan(self._year.inputs("filings"), "filings").select("filing_id", "cik").collect()

    @cached_property
    def _embedded(self) -> list[tuple[Year, Snapshot, pl.DataFrame]]:
        years = []
        for year in self._adjacent:
            if (stored := year.snapshot("embeddings")) and stored.versions["model"] == self._model_version:
                with suppress(*_UNREADABLE):
                    companies = year.scan(stored, "filings").select("filing_id", "cik").collect()
                    years.append((year, stored, year.places(stored).join(companies, on="filing_id")))
        return years


def embed_reusing(texts: pl.Series, model: Model, elsewhere: list[Embedded]) -> Embeddings:
    known = []
    for shard in elsewhere:
        with suppress(*_UNREADABLE):
            sentences, embeddings = (
                pl.scan_parquet(checked_bytes(path)).filter(pl.col("filing_id").is_in(shard.filing_ids))
                for path in (shard.sentences, shard.embeddings)
            )
            known.append(
                sentences.join(embeddings, on=["filing_id", "sentence_no"]).select("text", "embedding").collect()
            )
    if not known:
        return model.embed(texts.to_list())
    found = texts.to_frame("text").join(pl.concat(known).unique("text"), on="text", how="left", maintain_order="left")
    is_new = found["embedding"].is_null().to_numpy()
    fresh = model.embed(texts.filter(is_new).to_list())
    vectors = np.empty((len(texts), fresh.shape[1]), np.int8)
    vectors[is_new], vectors[~is_new] = fresh, found["embedding"].drop_nulls().to_numpy()
    return vectors
