"""Where filings come from, and what has been taken out."""

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from riskassets.errors import UserError
from riskassets.filings.details import FIRST_YEAR, today

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"
REMOVED = "removed:"  # how the name of a removal starts


@dataclass(frozen=True)
class Source:
    """A source of filings, or a removal, which is saved and listed beside them so that it can be undone."""

    kind: str  # folder, company, all-filers, sample or removed
    name: str  # a folder's path, a CIK, all-filers, sample, or removed:<CIK, filing_id or accession>
    label: str = ""
    years: tuple[int, ...] | None = None  # None is every year
    follows_from: int | None = None  # on EDGAR, the schedule also takes new filings from this year on
    tickers: tuple[str, ...] = ()

    @property
    def on_edgar(self) -> bool:
        return self.kind in ("company", "all-filers")

    def holds(self, origin: str) -> bool:
        """Whether a record's origin (a file's path, or edgar:CIK/ACCESSION) lies in this source."""
        if self.kind == "folder":
            return Path(origin).is_relative_to(self.name)
        return self.on_edgar and origin.startswith("edgar:" if self.kind == "all-filers" else f"edgar:{self.name}/")

    def covers(self, year: int) -> bool:
        return self.years is None or year in self.years or year >= (self.follows_from or year + 1)

    def surveyed_years(self) -> list[int]:
        """The years asked for and, where those reached the present, the years since."""
        years = range(FIRST_YEAR, today().year + 1)
        if self.years is None or self.follows_from in self.years:
            return [year for year in years if self.covers(year)]
        return [year for year in years if year in self.years]

    def widened_by(self, saved: "Source") -> "Source":
        years = None if self.years is None or saved.years is None else tuple(sorted({*self.years, *saved.years}))
        return replace(self, years=years, follows_from=saved.follows_from)

    def __str__(self) -> str:
        if self.kind == "removed":
            return f"{self.name}  ({self.label} is left out; remove this entry to have it back)"
        years = "every year" if self.years is None else _spell(self.years)
        what = ", ".join([self.label, *self.tickers[:1]])
        return f"{self.name}  ({what}; {years}{', and new filings' if self.follows_from else ''})"


SAMPLE = Source("sample", "sample", "made-up filings")


def checked_years(years: range | None) -> tuple[int, ...] | None:
    if years is None:
        return None
    last = today().year
    if not years or years[0] > last or years[-1] < FIRST_YEAR:
        raise UserError(f"Filing years run from {FIRST_YEAR}, when Item 1A began, to {last}")
    return tuple(year for year in range(FIRST_YEAR, last + 1) if year in years)


def _spell(years: tuple[int, ...]) -> str:
    runs = [[year for _, year in run] for _, run in groupby(enumerate(years), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
