"""The checks that a year's data passes before it replaces the last good data."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import polars as pl

from riskassets.risks.context import COUNTED_ROLES
from riskassets.store import schema
from riskassets.store.snapshots import RELEASE, CheckResult, Snapshot
from riskassets.store.suites import unmet_expectations
from riskassets.store.warehouse import Warehouse

MAX_UNREAD_SHARE = 0.1
MIN_COMPANIES_COMPARED = 10
MAX_SHIFT = 0.25  # of all mentions, moved between types in a year
MAX_GROWTH = 1.5


@dataclass(frozen=True)
class Candidate:
    """A year's data as it would be if its checks pass."""

    warehouse: Warehouse
    year: int
    snapshot: Snapshot

    def __getitem__(self, asset: str) -> pl.LazyFrame:
        return self.warehouse.year(self.year).scan(self.snapshot, asset)


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    fault: Callable[[Candidate], str | None]
    blocking: bool = True

    def run(self, asset: str, data: Candidate) -> CheckResult:
        fault, now = self.fault(data), datetime.now(UTC).replace(tzinfo=None).isoformat()
        severity = "error" if self.blocking else "warn"
        return CheckResult(asset, self.name, fault is None, severity, fault or self.description, now)


def differences(expected: pl.LazyFrame, actual: pl.LazyFrame) -> str | None:
    """Compares two frames of the same columns, in any order of rows."""
    wanted, got = pl.collect_all([expected, actual], engine="streaming")
    got = got.cast(wanted.schema)
    lost, extra = (a.join(b, on=a.columns, how="anti", nulls_equal=True) for a, b in ((wanted, got), (got, wanted)))
    if len(wanted) == len(got) and lost.is_empty() and extra.is_empty():
        return None
    example = pl.concat([lost, extra]).head(1).to_dicts()
    return f"{len(got)} rows for {len(wanted)}; {len(lost)} missing, {len(extra)} unexpected {example}"


def suite(table: schema.Table, asset: str) -> Check:
    def fault(data: Candidate) -> str | None:
        return ", ".join(unmet_expectations(table, data[asset])) or None

    return Check("expectations", "The key is unique, and values are present and in range.", fault)


def _counted_sentences(data: Candidate) -> pl.LazyFrame:
    return data["sentences"].filter(pl.col("role").is_in(COUNTED_ROLES))


def _sections_lost(data: Candidate) -> str | None:
    return differences(data["filings"].select("filing_id"), data["sections"].select("filing_id"))


def _paragraphs_lost(data: Candidate) -> str | None:
    found = data["sections"].filter(section_status="found").select("filing_id", "paragraph_count")
    return differences(found, data["sentences"].group_by("filing_id").agg(paragraph_count=pl.n_unique("paragraph_no")))


def _sentences_lost(asset: str, data: Candidate) -> str | None:
    summary = (pl.len(), pl.col("sentence_no").cast(pl.Int64).sum())
    return differences(*(rows.group_by("filing_id").agg(summary) for rows in (_counted_sentences(data), data[asset])))


def _stray_mentions(data: Candidate) -> str | None:
    key = ["filing_id", "sentence_no", "factor_no"]
    strays = data["risk_mentions"].join(_counted_sentences(data), on=key, how="anti").select(pl.len())
    count = strays.collect(engine="streaming").item()
    return f"{count} mentions are of no caption or body sentence" if count else None


def _factors_lost(data: Candidate) -> str | None:
    key = ["filing_id", "factor_no"]
    return differences(_counted_sentences(data).select(key).unique(), data["risk_factors"].select(key))


def _not_one_counted(data: Candidate) -> str | None:
    return differences(data["filings"].select("cik").unique(), data["counted_filings"].filter("counted").select("cik"))


def standing(data: Candidate) -> pl.LazyFrame:
    return data["counted_filings"].filter("counted", section_status="found").select("filing_id")


def _counts_lost(data: Candidate) -> str | None:
    calibration = data.warehouse.calibration_path(data.snapshot.versions["calibration"])
    expected = standing(data).join(pl.scan_parquet(calibration, glob=False).select("risk_type"), how="cross")
    return differences(expected, data[RELEASE].select("filing_id", "risk_type"))


def _counts_unlike_mentions(data: Candidate) -> str | None:
    mentions = data["risk_mentions"].join(standing(data), on="filing_id", how="semi")
    expected = mentions.group_by("filing_id", "risk_type").agg(sentences=pl.len(), passages=pl.max("passage_no"))
    return differences(
        expected, data[RELEASE].filter(pl.col("sentences") > 0).select(expected.collect_schema().names())
    )


def _many_unread(data: Candidate) -> str | None:
    statuses = data["counted_filings"].filter("counted").collect()["section_status"]
    unread = statuses.is_in(["failed", "by_reference"]).sum()
    return f"{unread} of {len(statuses)} companies were not read" if unread > MAX_UNREAD_SHARE * len(statuses) else None


def _implausible_shift(data: Candidate) -> str | None:
    last_year = data.warehouse.year(data.year - 1)
    with data.warehouse.publishing_lock():  # or a run of last year might sweep the shards away
        release = last_year.snapshot(RELEASE)
        if release is None or not last_year.is_whole(release):
            return None
        both = data[RELEASE].join(last_year.scan(release, RELEASE), on=["cik", "risk_type"], suffix="_before").collect()
    totals = both.drop_nulls().group_by("risk_type").agg(pl.sum("sentences", "sentences_before"))
    now, before = totals["sentences"], totals["sentences_before"]
    if both["cik"].n_unique() < MIN_COMPANIES_COMPARED or not before.sum():
        return None
    growth = float(now.sum()) / float(before.sum())
    if not 1 / MAX_GROWTH <= growth <= MAX_GROWTH:
        return f"the same companies have {growth:.2f} times the mentions of {last_year.number}"
    shift = float((now / now.sum() - before / before.sum()).abs().sum()) / 2
    return (
        f"{shift:.0%} of the same companies' mentions changed type since {last_year.number}"
        if shift > MAX_SHIFT
        else None
    )


CHECKS: dict[str, list[Check]] = {
    "filings": [],
    "sections": [Check("no_lost_rows", "Every filing has one section row.", _sections_lost)],
    "sentences": [
        suite(schema.SENTENCES, "sentences"),
        Check("no_lost_rows", "Every paragraph of every section found has sentences.", _paragraphs_lost),
    ],
    **{
        asset: [Check("no_lost_rows", "Every caption and body sentence has a row.", partial(_sentences_lost, asset))]
        for asset in ("embeddings", "keyword_scores")
    },
    "risk_mentions": [
        suite(schema.RISK_MENTIONS, "risk_mentions"),
        Check("sentences_exist", "Every mention is of a caption or body sentence.", _stray_mentions),
    ],
    "risk_factors": [
        suite(schema.RISK_FACTORS, "risk_factors"),
        Check("no_lost_rows", "The risk factors are those of the sentences.", _factors_lost),
    ],
    "counted_filings": [
        suite(schema.FILINGS, "counted_filings"),
        Check("one_for_each_company", "One document stands for each company.", _not_one_counted),
        Check(
            "most_were_read", "At most a tenth of the companies failed or only refer elsewhere.", _many_unread, False
        ),
    ],
    RELEASE: [
        suite(schema.COMPANY_RISK_COUNTS, RELEASE),
        Check("no_lost_rows", "Every counted filing that was read has a row for every type.", _counts_lost),
        Check("counts_equal_mentions", "Sentences and passages equal those of the mentions.", _counts_unlike_mentions),
        Check(
            "plausible_shift",
            "No sharp change from last year, in the companies read in both.",
            _implausible_shift,
            False,
        ),
    ],
}
