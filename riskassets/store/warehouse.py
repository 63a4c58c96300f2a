"""The warehouse folder. Nothing in it names its own path, so it can be moved or copied."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock

from riskassets.atomic import write_atomically
from riskassets.errors import Damaged, TryAgain, UserError
from riskassets.filings import CATALOGUE_SCHEMA, Library
from riskassets.risks.calibration import Calibration
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.store.calibrations import Calibrations
from riskassets.store.results import Results
from riskassets.store.snapshots import PLACES, RELEASE, Snapshot, Year, is_intact

FORMAT = 1
_REBUILD = "the next run, or `riskassets rebuild`, makes it again"
_OUTCOME = {"section_status": pl.String, "status_detail": pl.String, "words": pl.Int32, "counted": pl.Boolean}


class Warehouse:
    def __init__(self, root: Path, scheduler: str | None = None) -> None:
        self.scheduler = scheduler  # of the Dask cluster that works on the shards; None for this machine
        self.root = root.expanduser().resolve()
        self.database = self.root / "riskassets.duckdb"
        self.previous_database = self.root / "riskassets.previous.duckdb"
        self.library = Library(self.root)
        self._format = self.root / "format.json"
        self._publishing_lock = FileLock(self.root / ".publishing.lock")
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
        return self._publishing_lock

    def discard_damaged(self, thorough: bool = False) -> list[Path]:
        """Deletes damaged shards, which runs then make again. Unless `thorough`, it reads only those written to since
        it last looked.
        """
        stamp = self.root / ".verified"
        since = newest = stamp.stat().st_mtime_ns if stamp.exists() and not thorough else 0
        damaged = []
        for path in (*self.root.glob("data/*/*/*.parquet"), *self.root.glob("analysis/*/*/*.parquet")):
            with suppress(FileNotFoundError):  # swept by another run
                newest = max(newest, written := path.stat().st_mtime_ns)
                if written > since and not is_intact(path):
                    path.unlink()
                    damaged.append(path)
        if newest > since:
            stamp.touch()
            os.utime(stamp, ns=(newest, newest))
        return damaged

    @contextmanager
    def mending(self) -> Iterator[None]:
        """Around whatever reads stored files. At the first sign of damage, it clears away all that there is."""
        try:
            yield
        except (Damaged, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            if results := self.results.discard_damaged():
                raise TryAgain(f"{', '.join(results)}: damaged and removed; its command makes it again") from error
            if damaged := self.discard_damaged(thorough=True):
                others = f" with {len(damaged) - 1:,} more" if damaged[1:] else ""
                raise TryAgain(f"{damaged[0]} was damaged and is removed{others}; {_REBUILD}") from error
            if isinstance(error, FileNotFoundError) and str(self.root / "data") in str(error):
                raise TryAgain(f"A shard is gone ({str(error).splitlines()[0]}); {_REBUILD}") from error
            raise

    def versions(self) -> dict[str, str]:
        """What a year computed now would be stamped with."""
        calibration = self.calibration()
        return {"extractor": EXTRACTOR_VERSION, "model": calibration.model.version, "calibration": calibration.version}

    def calibration(self) -> Calibration:
        """The user's, or the shipped one when they have made none."""
        if self.calibrations.needs_relearning():
            raise UserError(
                f"The calibration in {self.root} is for another model, or damaged; "
                "`riskassets rebuild` learns it again from the stored verdicts"
            )
        return self.calibrations.current()

    def calibration_path(self, version: str) -> Path:
        return self.calibrations.path(version)
