"""The warehouse folder. Nothing in it names its own path, so it can be moved or copied."""

import json
from pathlib import Path

import polars as pl
from filelock import FileLock

from riskassets.atomic import write_atomically
from riskassets.errors import UserError
from riskassets.filings import CATALOGUE_SCHEMA, Library
from riskassets.risks.calibration import Calibration
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.store.calibrations import Calibrations
from riskassets.store.results import Results
from riskassets.store.snapshots import PLACES, RELEASE, Snapshot, Year

FORMAT = 1
_OUTCOME = {"section_status": pl.String, "status_detail": pl.String, "words": pl.Int32, "counted": pl.Boolean}


class Warehouse:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.database = self.root / "riskassets.duckdb"
        self.library = Library(self.root)
        self._format = self.root / "format.json"
        self.calibrations = Calibrations(self.root / "calibration")
        self.results = Results(self.root / "results", self.publishing_lock, self.filings)
        self.llm_cache = self.root / "llm-cache.sqlite"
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

    def publishable(self) -> dict[int, Snapshot]:
        """The releases, less years that now have no filings, and the sample's once there is a real source."""
        in_library, is_real = self.library.years(), self.library.has_real_source()
        return {
            n: r for n, r in self.releases().items() if n in in_library and not (is_real and "sample" in r.versions)
        }

    def filings(self) -> pl.DataFrame:
        """Every document of the publishable years, with its row of `Year.places`."""
        years = [
            self.year(number)
            .scan(release, "counted_filings")
            .collect()
            .join(self.year(number).places(release), "filing_id")
            for number, release in self.publishable().items()
        ]
        return pl.concat(years) if years else pl.DataFrame(schema={**CATALOGUE_SCHEMA, **_OUTCOME, **PLACES})

    def publishing_lock(self) -> FileLock:
        """Held to publish, and to delete shards that a publisher may be reading."""
        return FileLock(self.root / ".publishing.lock")

    def versions(self) -> dict[str, str]:
        """What a year computed now would be stamped with."""
        calibration = self.calibration()
        return {"extractor": EXTRACTOR_VERSION, "model": calibration.model.version, "calibration": calibration.version}

    def calibration(self) -> Calibration:
        """The user's, or the shipped one when they have made none."""
        calibration = self.calibrations.current()
        if set(calibration.table["model"]) != {calibration.model.version}:
            raise UserError(f"The calibration in {self.root} is for another model; run `riskassets calibrate`")
        return calibration

    def calibration_path(self, version: str) -> Path:
        return self.calibrations.path(version)
