"""Checking an asset's new data, and making it current if it passes."""

from dataclasses import replace

from riskassets.store.checks import CHECKS, Candidate
from riskassets.store.snapshots import RELEASE, SHARDED, CheckResult, Snapshot, Year
from riskassets.store.warehouse import Warehouse


def blocks(result: CheckResult) -> bool:
    return result.severity == "error" and not result.passed


def _unchecked(asset: str, snapshot: Snapshot, previous: Snapshot | None) -> Snapshot:
    """Below `sections`, which has each filing once, a shard stands or falls alone. Committed ones have passed."""
    if previous is None or asset not in SHARDED[1:]:
        return snapshot
    passed = set(previous.shards[asset])
    return snapshot.only([place for place, shard in enumerate(snapshot.shards[asset]) if shard not in passed] or [0])


def check_and_commit(warehouse: Warehouse, year: Year, asset: str, snapshot: Snapshot) -> list[CheckResult]:
    """If a result `blocks`, the year is held back: its last good data stays, and the new shards are dropped."""
    previous = year.snapshot(asset)
    if previous and previous.shards == snapshot.shards and not year.held_back_by():
        results = [result for result in previous.checks if result.asset == asset]
    else:
        candidate = Candidate(warehouse, year.number, _unchecked(asset, snapshot, previous))
        results = [check.run(asset, candidate) for check in CHECKS[asset]]
    failed = list(filter(blocks, results))
    if not failed and asset != RELEASE:
        year.commit(asset, replace(snapshot, checks=snapshot.checks + results))
        return results
    with warehouse.publishing_lock():
        if failed:
            year.hold_back(failed)
        else:
            year.commit(asset, replace(snapshot, checks=snapshot.checks + results))
            year.clear_hold()
        year.sweep()
    return results
