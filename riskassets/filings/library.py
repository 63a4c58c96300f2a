"""The filings of a warehouse: where they come from, their catalogue, and a copy of each."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import polars as pl
from filelock import FileLock

from riskassets.errors import Damaged, UserError
from riskassets.filings import removal
from riskassets.filings.catalogue import Catalogue, save_source
from riskassets.filings.details import FIRST_YEAR, today
from riskassets.filings.folder import list_files
from riskassets.filings.frame import year_frame
from riskassets.filings.local import plan_folders
from riskassets.filings.plan import Plan
from riskassets.filings.sources import REMOVED, SAMPLE, Source, checked_years

Progress = Callable[[int, int], None]  # done, in all
_LOST = "its stored copy was damaged, and its source has not given it again"


@dataclass(frozen=True)
class Survey:
    years: list[int]  # filing years with something new or changed
    problems: list[str]


@dataclass(frozen=True)
class SyncResult:
    added: int  # filings that are new or changed
    problems: list[str]


class Library:
    """Lives in <warehouse>/library, which can be moved. Safe for several processes at once, and after a kill."""

    def __init__(self, warehouse: Path) -> None:
        self._catalogue = Catalogue(warehouse.resolve() / "library")

    def sources(self) -> list[Source]:
        """The saved sources, then the removals."""
        return sorted(self._catalogue.sources(), key=lambda source: source.kind == "removed")

    def has_real_source(self) -> bool:
        return any(source.kind != "removed" for source in self.sources())

    def add_folder(self, folder: Path, years: range | None = None) -> Source:
        folder = folder.expanduser().resolve()
        source = Source("folder", str(folder), "folder", checked_years(years))
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder" if folder.exists() else f"There is no folder {folder}")
        if not list_files(folder, self._catalogue.folder.parent):
            raise UserError(f"{folder} holds no filings (.htm, .html or .txt files)")
        if not any(saved.holds(source.name) for saved in self.sources()):
            plan = plan_folders(self._catalogue, [source])
            if not plan.tasks and not any(map(source.holds, self._catalogue.known())):
                why = plan.problems[0] if plan.problems and not years else "none was filed in those years"
                raise UserError(f"No filing in {folder} can be used: {why}")
        self._save([source])
        return source

    def add_companies(self, tickers_or_ciks: list[str], years: range | None = None) -> list[Source]:
        """Without `years`, every year."""
        from riskassets.filings.edgar import Edgar

        chosen = checked_years(range(FIRST_YEAR, today().year + 1) if years is None else years)
        sources = [replace(source, years=chosen) for source in Edgar(self._catalogue).companies(tickers_or_ciks)]
        self._save(sources)
        return sources

    def add_all_filers(self, years: range | None = None) -> Source:
        """Without `years`, last year and this one."""
        from riskassets.filings.edgar import Edgar

        chosen = checked_years(range(today().year - 1, today().year + 1) if years is None else years)
        Edgar(self._catalogue)  # refuses a missing identity before anything is saved
        source = Source("all-filers", "all-filers", "every 10-K on EDGAR", chosen)
        self._save([source])
        return source

    def survey(self, sources: list[Source] | None = None) -> Survey:
        """What a sync would find in `sources`; by default the saved ones, or the sample when there are none."""
        plans = self._plans(sources, None)
        years = {year for plan in plans for task in plan.tasks for year in task.years}
        return Survey(sorted(years), [problem for plan in plans for problem in plan.problems])

    def sync(self, year: int, progress: Progress | None = None, sources: list[Source] | None = None) -> SyncResult:
        """Import or download what is new for a filing year. What arrived before an error is kept."""
        locks = self._catalogue.folder / "locks"
        locks.mkdir(parents=True, exist_ok=True)
        with FileLock(locks / f"{year}.lock"):  # or two runs at once would download the same filings
            plans = self._plans(sources, year)
            for plan in plans:
                plan.tasks = [task for task in plan.tasks if year in task.years]
            done, total = count(1), sum(len(plan.tasks) for plan in plans)
            report = progress or (lambda done, total: None)
            added = sum(plan.carry_out(self._catalogue, lambda: report(next(done), total)) for plan in plans)
        return SyncResult(added, [problem for plan in plans for problem in plan.problems])

    def years(self) -> list[int]:
        query = "select distinct year from records where removed_by is null order by year"
        return [year for (year,) in self._catalogue.select(query)]

    def catalogue(self, year: int) -> pl.DataFrame:
        return year_frame(self._catalogue, year)

    def read(self, document: str) -> bytes:
        if (content := self._catalogue.copies.read(document)) is None:
            raise Damaged(f"The stored copy {document} is missing or damaged")
        return content

    def discard_damaged(self, documents: list[str]) -> int:
        """Their filings count as unread until a sync finds them in their source. Returns how many there were."""
        damaged = [document for document in documents if self._catalogue.copies.read(document) is None]
        with self._catalogue.writing() as db:
            query = "update records set version = null, document = null, problem = ? where document = ?"
            db.executemany(query, [(_LOST, document) for document in damaged])
            for document in damaged:
                self._catalogue.copies.discard(document)
        return len(damaged)

    def folder_state(self) -> str:
        """Changes whenever a file in a saved folder does, or what its manifest says of it."""
        folders = [Path(source.name) for source in self.sources() if source.kind == "folder"]
        files = (
            file for folder in folders if folder.is_dir() for file in list_files(folder, self._catalogue.folder.parent)
        )
        return hashlib.sha256(repr([(file, file.state()) for file in files]).encode()).hexdigest()[:16]

    def remove_source(self, name: str) -> int:
        """Returns how many filings went with it. Removing a removal lets its filings back in at the next sync."""
        return removal.remove_source(self._catalogue, name)

    def remove_company(self, ticker_or_cik: str) -> int:
        return removal.remove_company(self._catalogue, ticker_or_cik)

    def remove_filing(self, filing_id_or_accession: str) -> int:
        return removal.remove_filing(self._catalogue, filing_id_or_accession)

    def _save(self, sources: list[Source]) -> None:
        with self._catalogue.writing() as db:
            documents = removal.forget(db, SAMPLE.name)
            for source in sources:
                save_source(db, replace(source, follows_from=today().year) if source.on_edgar else source)
                if source.on_edgar:
                    # Asking again lets a removed company back in, and tries once more for what was gone.
                    removal.forget(db, f"{REMOVED}{source.name}")
                    query = "update records set version = null where source = ? and problem is not null"
                    db.execute(query, [source.name])
        self._catalogue.discard_unused(documents)

    def _plans(self, sources: list[Source] | None, year: int | None) -> list[Plan]:
        if sources is None:
            sources = self.sources() if self.has_real_source() else [SAMPLE]
        folders = [source for source in sources if source.kind in ("folder", "sample")]
        plans = [plan_folders(self._catalogue, folders, year)]
        if on_edgar := [source for source in sources if source.on_edgar and (year is None or source.covers(year))]:
            from riskassets.filings.edgar import Edgar

            plans.append(Edgar(self._catalogue).plan(on_edgar, year))
        return plans
