"""A few lines on what a warehouse has published."""

from pathlib import Path

import polars as pl

from riskassets.store.snapshots import RELEASE
from riskassets.store.warehouse import Warehouse

TOP_RISKS = 5
LISTED = 10
_NOT_READ = {"not_required": "give no risk factors", "by_reference": "only refer to another document"}


def summary(warehouse: Warehouse) -> list[str]:
    releases = warehouse.publishable()
    if not releases:
        return ["The warehouse has no filings.", f"Published: {warehouse.database}"]

    def table(asset: str) -> pl.LazyFrame:
        return pl.concat(warehouse.year(number).scan(release, asset) for number, release in releases.items())

    filings = table("counted_filings").select("cik", "section_status", "status_detail", "source_path").collect()
    found, failed = (filings.filter(section_status=status) for status in ("found", "failed"))
    years = "-".join(dict.fromkeys(map(str, (min(releases), max(releases)))))
    sample = " (the made-up sample)" if "sample" in releases[min(releases)].versions else ""
    lines = [
        f"Read {len(found):,} of {len(filings):,} filings, of {filings['cik'].n_unique():,} companies, {years}{sample}."
    ]
    for status, meaning in _NOT_READ.items():
        if count := len(filings.filter(section_status=status)):
            lines.append(f"Not read: {count:,} {meaning} ({status}).")
    if len(failed):
        causes = [
            f"  {Path(*Path(path).parts[-2:])}: {cause}"
            for path, cause in failed["source_path", "status_detail"].rows()
        ]
        lines += [f"Not read: {len(failed):,} failed.", *causes[:LISTED]]
        if len(causes) > LISTED:
            lines.append(f"  and {len(causes) - LISTED:,} more: see filings.status_detail")
    for number, release in releases.items():
        lines += [f"Warning for {number}: {check.detail}." for check in release.checks if not check.passed]
    shares = table(RELEASE).group_by("risk_type").agg(pl.mean("share")).filter(pl.col("share") > 0)
    if top := shares.sort("share", "risk_type", descending=[True, False]).head(TOP_RISKS).collect().rows():
        lines.append(
            "Top risks, by share of sentences: " + ", ".join(f"{name} {share:.1%}" for name, share in top) + "."
        )
    return [*lines, f"Published: {warehouse.database}"]
