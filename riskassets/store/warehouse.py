"""The warehouse folder. Nothing in it names its own path, so it can be moved or copied."""

import json
from pathlib import Path

import polars as pl
from filelock import FileLock

from riskassets.atomic import write_atomically
from riskassets.errors import UserError
from riskassets.filings import Library
from riskassets.risks.calibration import Calibration, load_calibration, shipped_calibration
from riskassets.risks.model import shipped_model
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.store.snapshots import RELEASE, Snapshot, Year, write_parquet

FORMAT = 1


class Warehouse:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.database = self.root / "riskassets.duckdb"
        self.library = Library(self.root)
        self._format = self.root / "format.json"
        self._calibrations = self.root / "calibration"
        if self.root.exists() and not self.root.is_dir():
            raise UserError(f"{self.root} is a file; a warehouse is a folder")
        if self._format.exists() and (stored := json.loads(self._format.read_bytes())["format"]) > FORMAT:
            raise UserError(f"{self.root} has format {stored}, and this riskassets reads up to {FORMAT}; upgrade it")

    def create(self) -> None:
        if not self._format.exists():
            write_atomically(self._format, json.dumps({"format": FORMAT}).encode())

    def year(self, number: int) -> Year:
        return Year(self.root / "data", number)

    def stored_years(self) -> list[Year]:
        return [self.year(int(folder.name)) for folder in sorted(self.root.glob("data/[0-9][0-9][0-9][0-9]"))]

    def releases(self) -> dict[int, Snapshot]:
        """The last good data of each year."""
        return {year.number: release for year in self.stored_years() if (release := year.snapshot(RELEASE))}

    def publishing_lock(self) -> FileLock:
        """Held to publish, and to delete shards that a publisher may be reading."""
        return FileLock(self.root / ".publishing.lock")

    def versions(self) -> dict[str, str]:
        """What a year computed now would be stamped with."""
        calibration = self.calibration().version
        return {"extractor": EXTRACTOR_VERSION, "model": shipped_model().version, "calibration": calibration}

    def calibration(self) -> Calibration:
        """The user's, or the shipped one when they have made none."""
        current = self._calibrations / "current"
        if not current.exists():
            return shipped_calibration()
        calibration = load_calibration(self.calibration_path(current.read_text()))
        if set(calibration.table["model"]) != {shipped_model().version}:
            raise UserError(f"The calibration in {self.root} is for another model; run `riskassets calibrate`")
        return calibration

    def calibration_path(self, version: str) -> Path:
        return self._calibrations / "versions" / f"{version}.parquet"

    def keep_calibration(self, calibration: Calibration) -> Path:
        """Counts name their calibration by version, so each one that was used stays."""
        path = self.calibration_path(calibration.version)
        if not path.exists():
            write_parquet(calibration.table, path)
        return path

    def adopt_calibration(self, calibration: Calibration) -> None:
        self.keep_calibration(calibration)
        if calibration.version == shipped_calibration().version:
            (self._calibrations / "current").unlink(missing_ok=True)
        else:
            write_atomically(self._calibrations / "current", calibration.version.encode())

    def calibration_input(self, name: str) -> pl.DataFrame | None:
        """The stored `taxonomy`, `verdicts` or `keyword_lists`."""
        path = self._calibrations / f"{name}.parquet"
        return pl.read_parquet(path, glob=False) if path.exists() else None

    def save_calibration_input(self, name: str, table: pl.DataFrame) -> None:
        write_parquet(table, self._calibrations / f"{name}.parquet")
