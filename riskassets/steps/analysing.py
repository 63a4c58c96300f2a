"""The assets that compare filings. They follow the years' releases, and redo only what those have changed."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from riskassets.analysis import ANALYSIS_VERSION
from riskassets.analysis.changes import filing_pairs, find_changes
from riskassets.analysis.peers import describe_filings, nearest_filings
from riskassets.errors import UserError
from riskassets.steps import shards
from riskassets.steps.cluster import Cluster
from riskassets.steps.commit import blocks
from riskassets.steps.workers import run_all
from riskassets.store import analyses
from riskassets.store.snapshots import Snapshot, content_key, read_parquet, write_parquet
from riskassets.store.warehouse import Warehouse

Releases = dict[int, Snapshot]


def _changes_shard(pairs: pl.DataFrame, paths: list[Path]) -> pl.DataFrame:
    wanted = [*pairs["filing_id"], *pairs["previous_filing_id"]]
    return find_changes(
        pairs, pl.concat(read_parquet(path).filter(pl.col("filing_id").is_in(wanted)) for path in paths)
    )


def _risk_changes(warehouse: Warehouse, releases: Releases, number: int) -> Snapshot:
    """A shard for each shard of the year's sentences, named by the filings that it compares and where they lie."""
    folder, filings = analyses.folder(warehouse, number), []
    places: dict[str, Path] = {}
    for n, release in releases.items():
        year = warehouse.year(n)
        filings.append(year.scan(release, "counted_filings").collect())
        sentences = year.paths(release, "sentences")
        places |= {filing: sentences[shard] for filing, shard in year.places(release)["filing_id", "shard"].rows()}
    pairs = filing_pairs(pl.concat(filings), number)
    groups = pairs.with_columns(pl.Series("shard", [places[filing].stem for filing in pairs["filing_id"]], pl.String))
    names, tasks = [], []
    for group in groups.partition_by("shard", include_key=False) or [pairs]:
        paths = sorted({places[filing] for filing in (*group["filing_id"], *group["previous_filing_id"])})
        names.append(content_key(ANALYSIS_VERSION, group.rows(), [path.stem for path in paths]))
        if not (output := folder.path("risk_changes", names[-1])).exists():
            paths = paths or warehouse.year(number).paths(releases[number], "sentences")[:1]
            tasks.append(partial(shards.build, _changes_shard, [], output, group, paths))
    run_all(tasks, f"risk_changes of {number}", Cluster.of(warehouse))
    return Snapshot({"risk_changes": names})


def _similar_filings(warehouse: Warehouse, releases: Releases, number: int) -> Snapshot:
    """Each filing is described once. A new filing may be anyone's neighbour, so the ranking is redone for its year."""
    year, folder, release = warehouse.year(number), analyses.folder(warehouse, number), releases[number]
    names, tasks = [], []
    for sentences in year.paths(release, "sentences"):
        names.append(content_key(ANALYSIS_VERSION, sentences.stem))
        if not (output := folder.path("descriptions", names[-1])).exists():
            tasks.append(partial(shards.build, describe_filings, [sentences], output))
    run_all(tasks, f"similar_filings of {number}", Cluster.of(warehouse))
    ranking = content_key(names, release.shards["counted_filings"])
    snapshot = Snapshot({"descriptions": names, "similar_filings": [ranking]})
    counted = year.scan(release, "counted_filings").filter("counted")
    described = folder.scan(snapshot, "descriptions").join(counted, on="filing_id", how="semi")
    write_parquet(nearest_filings(described.collect()), folder.path("similar_filings", ranking))
    return snapshot


_STEPS: dict[str, Callable[[Warehouse, Releases, int], Snapshot]] = {
    "risk_changes": _risk_changes,
    "similar_filings": _similar_filings,
}


def refresh(warehouse: Warehouse, asset: str) -> dict[int, Snapshot]:
    """Each publishable year's snapshot of `asset`. One that fails a check is returned, and not committed.

    The caller holds the publishing lock, so that no release changes meanwhile.
    """
    releases, snapshots = warehouse.publishable(), {}
    for number, release in releases.items():
        if (snapshot := analyses.in_step(warehouse, releases, asset, number)) is None:
            snapshot = _STEPS[asset](warehouse, analyses.sources(releases, asset, number), number)
            candidate = analyses.Analysed(warehouse, number, release, snapshot)
            snapshot = replace(snapshot, checks=[check.run(asset, candidate) for check in analyses.CHECKS[asset]])
            folder = analyses.folder(warehouse, number)
            if not any(map(blocks, snapshot.checks)):
                folder.commit(asset, snapshot.stamped(basis=analyses.basis(releases, asset, number)))
                folder.sweep()
        snapshots[number] = snapshot
    for path in warehouse.root.glob("analysis/[0-9][0-9][0-9][0-9]"):
        if int(path.name) not in releases:
            shutil.rmtree(path)
    return snapshots


def refuse_failures(warehouse: Warehouse, snapshots: dict[int, Snapshot]) -> None:
    """Drops the shards of the years that failed, so that the next run makes them again."""
    failed = [(number, check) for number, snapshot in snapshots.items() for check in filter(blocks, snapshot.checks)]
    for number, _ in failed:
        analyses.folder(warehouse, number).sweep()
    if failed:
        causes = (f"{check.asset} of {number} failed {check.check_name} ({check.detail})" for number, check in failed)
        raise UserError(f"Not published: {'; '.join(causes)}")


def catch_up(warehouse: Warehouse) -> None:
    """For a publish that comes without its analyses, or after a year has changed under them."""
    for asset in _STEPS:
        refuse_failures(warehouse, refresh(warehouse, asset))
