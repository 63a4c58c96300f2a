"""The assets of a filing year. Each writes the shards that it lacks, and returns a snapshot for `commit`."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from riskassets.errors import Damaged, TryAgain, UserError
from riskassets.filings import mark_counted
from riskassets.risks.calibration import load_calibration
from riskassets.risks.counts import count_risks
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.sections.tables import sentences_table
from riskassets.steps import shards
from riskassets.steps.cluster import Cluster, Task
from riskassets.steps.reuse import AdjacentYears
from riskassets.steps.workers import WorkerDied, lost, run_all
from riskassets.store.snapshots import RELEASE, Snapshot, Year, content_key, write_parquet
from riskassets.store.warehouse import Warehouse

FILINGS_PER_SHARD = 16
_FATAL = {"document": None, "problem": "reading it killed the parser's process, three times"}


def stale_years(warehouse: Warehouse) -> list[int]:
    """Years whose last good data is not what their filings would give now."""
    warehouse.discard_damaged()
    releases, versions = warehouse.releases(), warehouse.versions()

    def is_current(number: int) -> bool:
        release, year = releases.get(number), warehouse.year(number)
        return (
            release is not None
            and versions.items() <= release.versions.items()
            and release.shards["filings"] == [_catalogue_key(warehouse.library.catalogue(number))]
            and year.is_whole(release)
            and not year.held_back_by()
        )

    return [number for number in sorted({*releases, *warehouse.library.years()}) if not is_current(number)]


def _catalogue_key(catalogue: pl.DataFrame) -> str:
    return content_key(catalogue.write_ndjson())


def _single_shard(year: Year, asset: str, shard: str, make: Callable[[], pl.DataFrame]) -> list[str]:
    if not year.path(asset, shard).exists():
        write_parquet(make(), year.path(asset, shard))
    return [shard]


def _shard_by_shard(
    warehouse: Warehouse,
    year: Year,
    asset: str,
    inputs: list[str],
    make: Callable[..., pl.DataFrame],
    version: object,
    *settings: Any,
    here: bool = False,
    shard_setting: Callable[[Path], Any] | None = None,
) -> Snapshot:
    """A shard is named by its inputs and `version`, so one that exists is right, even from a run that was killed."""
    above = year.inputs(*inputs)
    names, tasks = [], []
    for input_shards in zip(*(above.shards[name] for name in inputs), strict=True):
        names.append(content_key(input_shards, version))
        if not (output := year.path(asset, names[-1])).exists():
            paths = [year.path(name, shard) for name, shard in zip(inputs, input_shards, strict=True)]
            own = [shard_setting(paths[0])] if shard_setting else []
            tasks.append(partial(shards.build, make, paths, output, *settings, *own))
    run_all(tasks, f"{asset} of {year.number}", Cluster.of(warehouse), here)
    return above.extended(asset, names)


def filings(warehouse: Warehouse, year: Year) -> Snapshot:
    warehouse.discard_damaged()
    catalogue = warehouse.library.catalogue(year.number)
    stamp = {} if warehouse.library.has_real_source() else {"sample": "made-up filings"}
    return Snapshot({"filings": _single_shard(year, "filings", _catalogue_key(catalogue), lambda: catalogue)}, stamp)


def sections(warehouse: Warehouse, year: Year) -> Snapshot:
    """Shards whose filings are all unchanged stay; the other filings make new ones."""
    above = year.inputs("filings")
    catalogue = (
        year.scan(above, "filings").sort("cik", "filing_id").select("filing_id", "document", "content", "problem")
    )
    wanted = {content_key(row, EXTRACTOR_VERSION): row for row in catalogue.collect().to_dicts()}
    names = []
    for shard in (year.snapshot("sections") or Snapshot()).shards.get("sections", []):
        if (path := year.path("sections", shard)).exists():
            members = set(pl.read_parquet(path, columns=["input_key"], glob=False)["input_key"])
            if members and members <= wanted.keys():
                names.append(shard)
                for key in members:
                    del wanted[key]
    new = [row | {"input_key": key} for key, row in wanted.items()]
    # An even number of even shards keeps two cores busy to the end. A year without filings has one, empty.
    count = min(len(new), 2 * math.ceil(len(new) / (2 * FILINGS_PER_SHARD))) or int(not names)
    groups = [new[len(new) * i // count : len(new) * (i + 1) // count] for i in range(count)]
    try:
        _read_groups(warehouse, year, groups)
    except Damaged as error:
        if warehouse.library.discard_damaged([row["document"] for row in new if row["document"]]):
            raise TryAgain(f"{error}; the next run looks for it in its source") from error
        raise
    return above.extended("sections", names + [content_key(group) for group in groups]).stamped(
        extractor=EXTRACTOR_VERSION
    )


def _read_groups(warehouse: Warehouse, year: Year, groups: list[list[dict[str, Any]]]) -> None:
    """A document that kills its worker is singled out, and becomes a filing that failed."""
    label, cluster = f"sections of {year.number}", Cluster.of(warehouse)

    def tasks(reviewed: Callable[[dict[str, Any]], dict[str, Any]]) -> list[Task]:
        return [
            partial(shards.build, shards.sections, [], output, list(map(reviewed, group)), warehouse.root)
            for group in groups
            if not (output := year.path("sections", content_key(group))).exists()
        ]

    def tried_alone(row: dict[str, Any]) -> dict[str, Any]:
        return row | _FATAL if lost([partial(shards.sections, [row], warehouse.root)], label, cluster) else row

    try:
        run_all(tasks(dict), label, cluster)
    except WorkerDied:
        run_all(tasks(tried_alone), label, cluster)


def sentences(warehouse: Warehouse, year: Year) -> Snapshot:
    return _shard_by_shard(warehouse, year, "sentences", ["sections"], sentences_table, EXTRACTOR_VERSION)


def embeddings(warehouse: Warehouse, year: Year) -> Snapshot:
    calibration = warehouse.calibration()
    model, path = calibration.model, warehouse.calibrations.keep(calibration)
    # A user's own model is loaded once, in this process, and fills the GPU or the cores by itself.
    made = _shard_by_shard(
        warehouse,
        year,
        "embeddings",
        ["sentences"],
        shards.embeddings,
        model.version,
        path,
        here=bool(model.name),
        shard_setting=AdjacentYears(warehouse, year, model.version).same_companies,
    )
    return made.stamped(model=model.version)


def keyword_scores(warehouse: Warehouse, year: Year) -> Snapshot:
    """Pins the year to the current calibration: the assets below use the one that these scores came from."""
    calibration = warehouse.calibration()
    if year.inputs("embeddings").versions["model"] != calibration.model.version:
        raise UserError(f"embeddings of {year.number} is from another model; materialize it first")
    lists, path = calibration.keyword_lists.write_ndjson(), warehouse.calibrations.keep(calibration)
    scored = _shard_by_shard(
        warehouse,
        year,
        "keyword_scores",
        ["embeddings"],
        shards.scores,
        content_key(lists),
        path,
        here=bool(calibration.model.name),
    )
    return scored.stamped(calibration=calibration.version)


def _pinned_calibration(warehouse: Warehouse, year: Year, asset: str) -> Path:
    version = year.inputs(asset).versions["calibration"]
    if version != warehouse.calibration().version:
        raise UserError(f"{asset} of {year.number} is from another calibration; materialize it first")
    return warehouse.calibration_path(version)


def risk_mentions(warehouse: Warehouse, year: Year) -> Snapshot:
    calibration = _pinned_calibration(warehouse, year, "keyword_scores")
    inputs = ["sentences", "embeddings", "keyword_scores"]
    return _shard_by_shard(warehouse, year, "risk_mentions", inputs, shards.mentions, calibration.stem, calibration)


def risk_factors(warehouse: Warehouse, year: Year) -> Snapshot:
    calibration = _pinned_calibration(warehouse, year, "risk_mentions")
    inputs = ["sentences", "embeddings", "risk_mentions"]
    return _shard_by_shard(warehouse, year, "risk_factors", inputs, shards.factors, calibration.stem, calibration)


def counted_filings(warehouse: Warehouse, year: Year) -> Snapshot:
    above = year.inputs("filings", "sections")

    def make() -> pl.DataFrame:
        outcomes = year.scan(above, "sections").select("filing_id", "section_status", "status_detail", "words")
        documents = year.scan(above, "filings").join(outcomes, on="filing_id", maintain_order="left")
        return mark_counted(documents.collect()).with_columns(pl.col("accepted_at").dt.replace_time_zone(None))

    return above.extended("counted_filings", _single_shard(year, "counted_filings", content_key(above.shards), make))


def company_risk_counts(warehouse: Warehouse, year: Year) -> Snapshot:
    above = year.inputs("counted_filings", "sentences", "risk_mentions", "risk_factors")
    calibration = load_calibration(warehouse.calibration_path(above.versions["calibration"]))

    def make() -> pl.DataFrame:
        text, mentions, factors = (year.scan(above, asset) for asset in ("sentences", "risk_mentions", "risk_factors"))
        standing = year.scan(above, "counted_filings").filter("counted").select("cik", "filing_year", "filing_id")
        counts = standing.join(count_risks(text, mentions, factors, calibration), on="filing_id")
        return counts.sort("cik", "risk_type").collect(engine="streaming")

    return above.extended(RELEASE, _single_shard(year, RELEASE, content_key(above.shards), make))
