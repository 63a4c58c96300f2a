"""Where the analyses of the years' releases are kept, what each was computed from, and the checks that they pass."""

from dataclasses import dataclass

import polars as pl

from riskassets.analysis import ANALYSIS_VERSION, NEIGHBOURS
from riskassets.store import schema
from riskassets.store.checks import Candidate, Check, differences, standing, suite
from riskassets.store.snapshots import Snapshot, Year, content_key
from riskassets.store.warehouse import Warehouse

YEARS_BACK = {"risk_changes": 2, "similar_filings": 0}  # how many earlier years each analysis looks at


def folder(warehouse: Warehouse, number: int) -> Year:
    return Year(warehouse.root / "analysis", number)


def sources(releases: dict[int, Snapshot], asset: str, number: int) -> dict[int, Snapshot]:
    return {n: release for n, release in releases.items() if number - YEARS_BACK[asset] <= n <= number}


def basis(releases: dict[int, Snapshot], asset: str, number: int) -> str:
    """Names everything that a year's analysis is computed from."""
    years = sources(releases, asset, number).items()
    return content_key(ANALYSIS_VERSION, {n: (r.shards["counted_filings"], r.shards["sentences"]) for n, r in years})


def in_step(warehouse: Warehouse, releases: dict[int, Snapshot], asset: str, number: int) -> Snapshot | None:
    """The stored analysis of a year, if it was computed from exactly these releases."""
    year = folder(warehouse, number)
    stored = year.snapshot(asset)
    is_current = stored and stored.versions["basis"] == basis(releases, asset, number) and year.is_whole(stored)
    return stored if is_current else None


@dataclass(frozen=True)
class Analysed(Candidate):
    """A year's release with an analysis that is yet to be committed."""

    analysis: Snapshot

    def __getitem__(self, asset: str) -> pl.LazyFrame:
        if asset in self.analysis.shards:
            return folder(self.warehouse, self.year).scan(self.analysis, asset)
        return super().__getitem__(asset)


def _factors_unmatched(data: Candidate) -> str | None:
    key, changes = ["filing_id", "factor_no"], data["risk_changes"]
    compared = data["risk_factors"].select(key).join(changes, on="filing_id", how="semi")
    return differences(compared, changes.select(key).drop_nulls().unique())


def _neighbours_missing(data: Candidate) -> str | None:
    expected = standing(data).with_columns(len=(pl.len().cast(pl.Int64) - 1).clip(0, NEIGHBOURS))
    others = data["similar_filings"].filter(pl.col("filing_id") != pl.col("similar_filing_id"))
    return differences(expected.filter(pl.col("len") > 0), others.group_by("filing_id").len())


CHECKS = {
    "risk_changes": [
        suite(schema.RISK_CHANGES, "risk_changes"),
        Check("no_lost_rows", "Every risk factor of a compared filing has a row.", _factors_unmatched),
    ],
    "similar_filings": [
        suite(schema.SIMILAR_FILINGS, "similar_filings"),
        Check("no_lost_rows", "Every counted filing that was read has its neighbours.", _neighbours_missing),
    ],
}
