"""The assets that are partitioned by filing year."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from riskassets.defs.metadata import column_lineage, copied, describe
from riskassets.defs.resources import WarehouseFolder, filing_years
from riskassets.errors import HeldBack
from riskassets.filings import CATALOGUE_SCHEMA, Library, Source
from riskassets.risks.model import shipped_model
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.steps import yearly
from riskassets.steps.commit import blocks, check_and_commit
from riskassets.steps.workers import progress
from riskassets.store.checks import CHECKS
from riskassets.store.snapshots import Snapshot, Year, content_key
from riskassets.store.warehouse import Warehouse

warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec", dg.PreviewWarning)

# When one changes, the UI shows the years that were made with the old one as out of sync.
_CODE_VERSIONS = {"sections": EXTRACTOR_VERSION, "embeddings": shipped_model().version}

Step = Callable[[Warehouse, Year], Snapshot]
Results = Iterator[dg.AssetCheckResult | dg.MaterializeResult]


class FilingsConfig(dg.Config):
    """Sources to save for this year, beside those that the warehouse has."""

    folder: str | None = None
    tickers: list[str] | None = None
    all_filers: bool = False
    only_saved: list[str] | None = None  # the names of the saved sources to look in; by default, all


def _sources(library: Library, config: FilingsConfig, year: int) -> list[Source] | None:
    years = range(year, year + 1)
    if config.folder:
        library.add_folder(Path(config.folder))
    if config.tickers:
        library.add_companies(config.tickers, years)
    if config.all_filers:
        library.add_all_filers(years)
    return None if config.only_saved is None else [s for s in library.sources() if s.name in config.only_saved]


def _materialize(step: Step, warehouse: Warehouse, number: int, **metadata: Any) -> Results:
    """Checks run before the commit: Dagster's blocking checks would let a backfill publish a year that failed."""
    asset, year = step.__name__, warehouse.year(number)
    with warehouse.mending(), year.lock():
        snapshot = step(warehouse, year)
        results = check_and_commit(warehouse, year, asset, snapshot)
        failed = [f"{result.check_name} ({result.detail})" for result in results if blocks(result)]
        if not failed:
            metadata |= describe(year.scan(snapshot, asset, checked=False), asset.removeprefix("counted_"))
            metadata |= snapshot.versions
    if not failed:
        yield dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(content_key(snapshot.shards[asset])))
    for result in results:
        yield dg.AssetCheckResult(
            check_name=result.check_name,
            passed=result.passed,
            severity=dg.AssetCheckSeverity(result.severity.upper()),
            metadata={"filing_year": str(number), "detail": result.detail},
        )
    if failed:
        raise HeldBack(f"{number} is held back, and its last good data stays: {asset} failed {'; '.join(failed)}")


@dg.asset(
    description="The year's documents, imported from the saved sources: local folders and EDGAR.",
    group_name="reading",
    partitions_def=filing_years,
    kinds={"parquet"},
    metadata=column_lineage(**dict.fromkeys(CATALOGUE_SCHEMA, "")),
    output_required=False,
)
def filings(context: dg.AssetExecutionContext, config: FilingsConfig, warehouse: WarehouseFolder) -> Results:
    opened, year = warehouse.open(), int(context.partition_key)
    with progress(f"filings of {year}", "filing") as advance:
        synced = opened.library.sync(year, advance, _sources(opened.library, config, year))
    for problem in synced.problems:
        context.log.warning(problem)
    yield from _materialize(yearly.filings, opened, year, added=synced.added)


def _asset(step: Step, group: str, description: str, **lineage: str) -> dg.AssetsDefinition:
    """An asset depends on exactly the assets that its columns come from."""
    name = step.__name__

    @dg.asset(
        name=name,
        description=description,
        code_version=_CODE_VERSIONS.get(name),
        group_name=group,
        deps=sorted({source.split(".")[0] for sources in lineage.values() for source in sources.split()}),
        partitions_def=filing_years,
        kinds={"parquet"},
        metadata=column_lineage(**lineage),
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=name, description=check.description, partitions_def=filing_years)
            for check in CHECKS[name]
        ],
        output_required=False,
    )
    def computed(context: dg.AssetExecutionContext, warehouse: WarehouseFolder) -> Results:
        yield from _materialize(step, warehouse.open(), int(context.partition_key))

    return computed


yearly_assets = [
    filings,
    _asset(
        yearly.sections,
        "reading",
        "Item 1A of each document, as headings, captions and paragraphs; or why it was not read.",
        **copied("filings", "filing_id"),
        **dict.fromkeys(("section_status", "status_detail"), "filings.document filings.problem"),
        **dict.fromkeys(("words", "paragraph_count", "paragraphs", "input_key"), "filings.document filings.content"),
    ),
    _asset(
        yearly.sentences,
        "reading",
        "Each section cut into sentences, with their role, paragraph and risk factor.",
        **copied("sections", "filing_id"),
        **dict.fromkeys(("sentence_no", "factor_no", "paragraph_no", "role", "text"), "sections.paragraphs"),
    ),
    _asset(
        yearly.counted_filings,
        "reading",
        "Every document with its section's status, and the one that stands for each company.",
        **copied("filings", *CATALOGUE_SCHEMA),
        **copied("sections", "section_status", "status_detail", "words"),
        counted="filings.form filings.period_end filings.filing_date sections.section_status",
    ),
    _asset(
        yearly.embeddings,
        "risks",
        "256 bytes for each caption and body sentence. The costly step, done once.",
        **copied("sentences", "filing_id", "sentence_no"),
        embedding="sentences.text model.encoder",
    ),
    _asset(
        yearly.keyword_scores,
        "risks",
        "The cosine of each sentence and each type's keyword list, in hundredths.",
        **copied("embeddings", "filing_id", "sentence_no"),
        scores="embeddings.embedding keyword_lists.keyword keyword_lists.weight",
    ),
    _asset(
        yearly.risk_mentions,
        "risks",
        "Sentences whose probability for a type, from embedding, keyword score and context, reaches its threshold.",
        **copied("sentences", "filing_id", "factor_no", "sentence_no"),
        risk_type="thresholds.risk_type thresholds.threshold",
        keyword_score="keyword_scores.scores",
        probability="embeddings.embedding keyword_scores.scores sentences.role thresholds.head",
        passage_no="sentences.factor_no thresholds.threshold",
    ),
    _asset(
        yearly.risk_factors,
        "risks",
        "Each risk factor with its heading, caption and the type that it is filed under.",
        **copied("sentences", "filing_id", "factor_no"),
        **dict.fromkeys(("heading", "caption", "words"), "sentences.text sentences.role"),
        primary_type="embeddings.embedding risk_mentions.risk_type",
    ),
    _asset(
        yearly.company_risk_counts,
        "risks",
        "Sentences, passages and risk factors for each company and type.",
        **copied("counted_filings", "cik", "filing_year", "filing_id"),
        **copied("risk_mentions", "risk_type"),
        sentences="risk_mentions.sentence_no",
        share="risk_mentions.sentence_no sentences.role",
        passages="risk_mentions.passage_no",
        risk_factors="risk_factors.primary_type",
        disclosed="risk_mentions.probability",
    ),
]
