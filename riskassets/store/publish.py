"""Publishing: every year's last good data becomes one new DuckDB file, which then replaces the old."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from riskassets.analysis import ANALYSIS_VERSION
from riskassets.atomic import replacing, write_atomically
from riskassets.errors import UserError
from riskassets.store import schema
from riskassets.store.database import GROWING, fill
from riskassets.store.emerging import EMERGING_RISKS_SQL
from riskassets.store.snapshots import content_key
from riskassets.store.views import VIEWS
from riskassets.store.warehouse import Warehouse


def fingerprint(warehouse: Warehouse) -> str:
    """Names what a publish would hold now."""
    data = {number: (release.shards, release.versions) for number, release in warehouse.publishable().items()}
    holds = {year.number: [check.detail for check in year.held_back_by()] for year in warehouse.stored_years()}
    layout = repr(schema.TABLES), repr(VIEWS), EMERGING_RISKS_SQL, ANALYSIS_VERSION
    return content_key(data, {n: hold for n, hold in holds.items() if hold}, layout, warehouse.results.index())


def is_published(warehouse: Warehouse) -> bool:
    """Whether there is nothing to publish. After a rollback that is so until the data changes again."""
    return _receipt(warehouse).get("fingerprint") == fingerprint(warehouse)


def is_rolled_back(warehouse: Warehouse) -> bool:
    return bool(_receipt(warehouse).get("rolled_back"))


def publish(warehouse: Warehouse, catch_up: Callable[[Warehouse], None] | None = None) -> dict[str, int] | None:
    """Returns each table's rows, or None if nothing had changed. Readers of the old file are not disturbed.

    `catch_up` brings the analyses in step with the years, while no year can change.
    """
    with warehouse.mending(), warehouse.publishing_lock():
        if is_published(warehouse):
            return None
        if catch_up:
            catch_up(warehouse)
        shutil.rmtree(warehouse.root / ".spill", ignore_errors=True)
        for abandoned in warehouse.root.glob(".riskassets.*"):
            abandoned.unlink()
        name, releases = fingerprint(warehouse), warehouse.publishable().values()
        shards = {shard for release in releases for table in GROWING for shard in release.shards[table.name]}
        shards.add(content_key(repr(GROWING)))  # a file with other columns is not added to
        # When filings were only added, a copy of the old file already has nearly all the text.
        held = set(_receipt(warehouse).get("shards", ()))
        held = held if held <= shards else set()
        with replacing(warehouse.database) as draft:
            if held:
                shutil.copyfile(warehouse.database, draft)
            try:
                rows = fill(draft, warehouse, name, held)
            except duckdb.Error as error:
                Path(f"{draft}.wal").unlink(missing_ok=True)
                if held:  # the old file may be what is wrong, so the next try does without it
                    _write_receipt(warehouse, **_receipt(warehouse) | {"shards": []})
                raise UserError(f"{warehouse.database} was not published: {str(error).splitlines()[0]}") from error
            draft.chmod(0o444)  # so that nobody keeps work in a file that gets replaced
            _retire(warehouse)
        _write_receipt(warehouse, fingerprint=name, shards=sorted(shards))
        return rows


def roll_back(warehouse: Warehouse) -> None:
    """The published file and the previous one change places."""
    if not warehouse.previous_database.exists():
        raise UserError(f"{warehouse.root} has no previous publish to go back to")
    with warehouse.publishing_lock():
        receipt = _receipt(warehouse)
        with replacing(warehouse.database) as draft:
            _link(warehouse.previous_database, draft)
            _retire(warehouse)
        if replaced := receipt.get("rolled_back"):
            _write_receipt(warehouse, fingerprint=replaced)
        else:
            _write_receipt(warehouse, fingerprint=fingerprint(warehouse), rolled_back=receipt.get("fingerprint", "?"))


def _retire(warehouse: Warehouse) -> None:
    """Keeps the file that is about to be replaced."""
    if warehouse.database.exists():
        with replacing(warehouse.previous_database) as draft:
            _link(warehouse.database, draft)
    # A log left by a client that wrote to the old file would make the new one unopenable.
    Path(f"{warehouse.database}.wal").unlink(missing_ok=True)


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # some file systems have no links
        shutil.copy2(source, target)


def _file_state(warehouse: Warehouse) -> list[int]:
    found = warehouse.database.stat()
    return [found.st_size, found.st_mtime_ns]


def _receipt(warehouse: Warehouse) -> dict[str, Any]:
    """What the published file holds; nothing if it has been touched since."""
    try:
        receipt = json.loads((warehouse.root / "published.json").read_bytes())
        return receipt if receipt.get("file") == _file_state(warehouse) else {}
    except (FileNotFoundError, ValueError):
        return {}


def _write_receipt(warehouse: Warehouse, **receipt: Any) -> None:
    write_atomically(warehouse.root / "published.json", json.dumps(receipt | {"file": _file_state(warehouse)}).encode())
