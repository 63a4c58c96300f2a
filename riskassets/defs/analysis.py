"""The assets that compare filings. They have no partitions, since a change to one year reaches the next."""

from collections.abc import Iterator

import dagster as dg
import polars as pl

from riskassets.defs.metadata import column_lineage, copied, describe
from riskassets.defs.resources import WarehouseFolder
from riskassets.steps.analysing import refresh, refuse_failures
from riskassets.store import analyses, schema
from riskassets.store.snapshots import RELEASE, content_key


def _asset(table: schema.Table, description: str, **lineage: str) -> dg.AssetsDefinition:
    name, checks = table.name, analyses.CHECKS[table.name]

    @dg.asset(
        name=name,
        description=description,
        group_name="analysis",
        deps=sorted({RELEASE, *(source.split(".")[0] for sources in lineage.values() for source in sources.split())}),
        kinds={"parquet"},
        metadata=column_lineage(**lineage),
        check_specs=[dg.AssetCheckSpec(check.name, asset=name, description=check.description) for check in checks],
        output_required=False,
    )
    def computed(warehouse: WarehouseFolder) -> Iterator[dg.AssetCheckResult | dg.MaterializeResult]:
        opened = warehouse.open()
        with opened.mending(), opened.publishing_lock():
            years = refresh(opened, name)
            failed = [(n, result) for n, snapshot in years.items() for result in snapshot.checks if not result.passed]
            if not failed:
                scans = [analyses.folder(opened, n).scan(snapshot, name) for n, snapshot in years.items()]
                yield dg.MaterializeResult(
                    metadata=describe(pl.concat(scans or [pl.LazyFrame(schema=table.names)]), name),
                    data_version=dg.DataVersion(content_key([snapshot.shards for snapshot in years.values()])),
                )
            for check in checks:
                faults = "; ".join(f"{n}: {result.detail}" for n, result in failed if result.check_name == check.name)
                detail = faults or check.description
                yield dg.AssetCheckResult(check_name=check.name, passed=not faults, metadata={"detail": detail})
            refuse_failures(opened, years)

    return computed


analysis_assets = [
    _asset(
        schema.RISK_CHANGES,
        "Each risk factor against the company's previous filing: added, removed, reworded or unchanged.",
        **copied("counted_filings", "cik", "filing_year", "filing_id"),
        previous_filing_id="counted_filings.filing_id counted_filings.counted counted_filings.section_status",
        **dict.fromkeys(("factor_no", "previous_factor_no"), "sentences.factor_no sentences.text"),
        **dict.fromkeys(("change", "similarity", "regrouped"), "sentences.text"),
    ),
    _asset(
        schema.SIMILAR_FILINGS,
        "Each filing's nearest filings of other companies in its year, from their text alone.",
        **dict.fromkeys(("filing_id", "similar_filing_id"), "counted_filings.filing_id counted_filings.counted"),
        **dict.fromkeys(("rank", "similarity"), "sentences.text sentences.sentence_no"),
    ),
]
