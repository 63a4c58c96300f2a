"""A year's data: immutable Parquet shards, and for each asset a snapshot that says which of them are current."""

import hashlib
import io
import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import polars as pl
from filelock import FileLock

from riskassets.atomic import write_atomically
from riskassets.errors import Damaged, TryAgain, UserError

RELEASE = "company_risk_counts"  # the last asset of a year: its snapshot is what gets published
# The nth shard of each of these holds the same filings.
SHARDED = ("sections", "sentences", "embeddings", "keyword_scores", "risk_mentions", "risk_factors")
_CHECKSUM = b"riskassets-crc32:"
PLACES = {"filing_id": pl.String, "input_key": pl.String, "shard": pl.Int64}


def content_key(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def write_parquet(frame: pl.DataFrame, path: Path) -> None:
    """The footer holds a checksum of the rest of the file, as Polars and DuckDB can read a flipped bit unawares."""
    blank = _CHECKSUM + b"00000000"
    frame.write_parquet(written := io.BytesIO(), compression_level=1, metadata={"checksum": blank.decode()})
    before, _, after = written.getvalue().rpartition(blank)
    write_atomically(path, b"".join((before, _CHECKSUM, _checksum(before, after), after)))


def checked_bytes(path: Path) -> bytes:
    content = path.read_bytes()
    if (mark := content.rfind(_CHECKSUM)) >= 0:
        start, view = mark + len(_CHECKSUM), memoryview(content)
        if content[start : start + 8] == _checksum(view[:mark], view[start + 8 :]):
            return content
    else:
        with suppress(OSError, pl.exceptions.PolarsError):  # another writer's file is judged by its footer
            pl.read_parquet_schema(content)
            return content
    raise Damaged(f"{path} is damaged")


def read_parquet(path: Path) -> pl.DataFrame:
    return pl.read_parquet(checked_bytes(path))


def is_intact(path: Path) -> bool:
    try:
        return bool(checked_bytes(path))
    except (Damaged, FileNotFoundError):
        return False


def _checksum(before: bytes | memoryview, after: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(after, zlib.crc32(before))


@dataclass(frozen=True)
class CheckResult:
    asset: str
    check_name: str
    passed: bool
    severity: str
    detail: str
    checked_at: str


@dataclass(frozen=True)
class Snapshot:
    """An asset's shards, with those of every asset that it was computed from, their versions and their checks."""

    shards: dict[str, list[str]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    checks: list[CheckResult] = field(default_factory=list)

    def extended(self, asset: str, shards: list[str]) -> "Snapshot":
        return replace(self, shards=self.shards | {asset: shards})

    def only(self, positions: list[int]) -> "Snapshot":
        """The filings of some shards."""
        return replace(
            self, shards={a: [names[i] for i in positions] for a, names in self.shards.items() if a in SHARDED}
        )

    def stamped(self, **versions: str) -> "Snapshot":
        return replace(self, versions=self.versions | versions)


class Year:
    """The folder of one filing year."""

    def __init__(self, data: Path, number: int) -> None:
        self.number = number
        self.folder = data / str(number)

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def path(self, asset: str, shard: str) -> Path:
        return self.folder / asset / f"{shard}.parquet"

    def paths(self, snapshot: Snapshot, asset: str) -> list[Path]:
        return [self.path(asset, shard) for shard in snapshot.shards[asset]]

    def scan(self, snapshot: Snapshot, asset: str, checked: bool = True) -> pl.LazyFrame:
        """Checking reads every byte, which what is only shown can do without."""
        paths = self.paths(snapshot, asset)
        for path in paths if checked else ():
            checked_bytes(path)
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False)

    def places(self, snapshot: Snapshot) -> pl.DataFrame:
        """Each filing's `shard`, as a position in the snapshot's lists, and `input_key`: what it was read from."""
        paths = [str(path) for path in self.paths(snapshot, "sections")]
        sections = pl.scan_parquet(paths, glob=False, hive_partitioning=False, include_file_paths="shard")
        position = pl.col("shard").replace_strict(paths, range(len(paths)), return_dtype=pl.Int64)
        return sections.with_columns(position).select(*PLACES).collect()

    def is_whole(self, snapshot: Snapshot) -> bool:
        return all(path.exists() for asset in snapshot.shards for path in self.paths(snapshot, asset))

    def snapshot(self, asset: str) -> Snapshot | None:
        path = self.folder / f"{asset}.json"
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
        except ValueError as error:
            raise UserError(f"{path} is damaged; delete it, then run `riskassets rebuild`") from error
        return Snapshot(stored["shards"], stored["versions"], [CheckResult(**check) for check in stored["checks"]])

    def inputs(self, *assets: str) -> Snapshot:
        """The snapshots of `assets` as one. They must all come from the same filings."""
        together = Snapshot()
        for asset in assets:
            snapshot = self.snapshot(asset)
            if snapshot is None or any(together.shards.get(name, s) != s for name, s in snapshot.shards.items()):
                raise TryAgain(f"{asset} of {self.number} is missing or out of date; materialize it first")
            checks = list({(c.asset, c.check_name): c for c in together.checks + snapshot.checks}.values())
            together = Snapshot(together.shards | snapshot.shards, together.versions | snapshot.versions, checks)
        return together

    def commit(self, asset: str, snapshot: Snapshot) -> None:
        write_atomically(self.folder / f"{asset}.json", json.dumps(asdict(snapshot)).encode())

    def held_back_by(self) -> list[CheckResult]:
        return refusal.checks if (refusal := self.snapshot("held_back")) else []

    def hold_back(self, failed: Sequence[CheckResult]) -> None:
        self.commit("held_back", Snapshot(checks=list(failed)))

    def clear_hold(self) -> None:
        (self.folder / "held_back.json").unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete the shards that no snapshot names, and what a killed writer left."""
        snapshots = filter(None, (self.snapshot(path.stem) for path in self.folder.glob("*.json")))
        named = {(asset, shard) for s in snapshots for asset, shards in s.shards.items() for shard in shards}
        for path in [*self.folder.glob("*/*"), *self.folder.glob(".*.tmp")]:
            if (path.parent.name, path.stem) not in named:
                path.unlink()
