"""Deciding which local files to import, and importing them."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from riskassets.filings.catalogue import Arrival, Catalogue, Known
from riskassets.filings.copies import TooLargeError, load
from riskassets.filings.cover import describe
from riskassets.filings.details import ANNUAL_FORMS, FIRST_YEAR, Details, from_json, to_json, today
from riskassets.filings.folder import File, list_files
from riskassets.filings.plan import THREADS, Plan, Task
from riskassets.filings.sources import SAMPLE, SAMPLE_FOLDER, Source


def plan_folders(catalogue: Catalogue, sources: list[Source], only_year: int | None = None) -> Plan:
    """With `only_year`, files that a manifest puts in other years are not looked at."""
    plan = Plan()
    known = catalogue.known() if sources else {}
    claimed = set()  # folders can lie within one another
    for source in sorted(sources, key=lambda source: source.name):
        folder = _folder(source)
        if not folder.is_dir():
            plan.problems.append(f"{folder}: the folder is gone; the filings that came from it stay")
            continue
        changed = []
        for file in list_files(folder, catalogue.folder.parent):
            before = known.get(_origin(source, file))
            if file.path in claimed or (only_year and _lies_outside(only_year, file, before)):
                continue
            state = file.state()
            if file.mistake:
                plan.problems.append(f"{_printable(file.path)}: {file.mistake}")
            elif before and (before.version == _version(file, state) or (before.has_copy and state is None)):
                claimed.add(file.path)
            else:
                changed.append((file, state))

        descriptions = _describe(catalogue, [(file, state) for file, state in changed if _needs_reading(file)])
        for file, state in changed:
            registrants = _combine(file, descriptions.get(file.path, [Details()]))
            before = known.get(_origin(source, file))
            year = registrants[0].filing_year
            if reason := next(filter(None, map(_why_not, registrants)), None):
                plan.problems.append(f"{_printable(file.path)}: {reason if state else 'there is no such file'}")
            elif year and (before or source.covers(year)):
                claimed.add(file.path)
                fetch = partial(_import, catalogue, source, file, state, registrants, bool(before and before.has_copy))
                plan.tasks.append(Task((year, before.year) if before else (year,), fetch))
    return plan


def _import(
    catalogue: Catalogue, source: Source, file: File, state: str | None, planned: list[Details], has_copy: bool
) -> list[Arrival]:
    origin = _origin(source, file)
    place = _printable(Path(file.path).relative_to(_folder(source)).as_posix())
    arrival = partial(Arrival, source.name, origin, place, source_path=origin)
    version = _version(file, state)
    if state is None:
        return [arrival(version, registrants=planned, problem="the manifest names a file that is not there")]
    try:
        document = load(Path(file.path))
    except TooLargeError as error:
        return [arrival(version, registrants=planned, problem=str(error))]
    except OSError as error:
        return [] if has_copy else [arrival(None, registrants=planned, problem=f"it cannot be read: {error.strerror}")]
    registrants = planned if _needs_reading(file) else _combine(file, describe(document, dated=True))
    return [arrival(version, registrants=registrants, document=catalogue.copies.add(document))]


def _lies_outside(year: int, file: File, before: Known | None) -> bool:
    filed = file.stated[0].filing_date if file.stated else None
    return filed is not None and filed.year != year and (before is None or before.year != year)


def _needs_reading(file: File) -> bool:
    """Whether it takes the document to tell where the file belongs."""
    return not file.stated or not all(stated.cik and stated.filing_date and stated.form for stated in file.stated)


def _describe(catalogue: Catalogue, files: list[tuple[File, str | None]]) -> dict[str, list[Details]]:
    """Remembered, since every year's sync asks about every file that is not yet imported."""

    def read(file: File, state: str) -> tuple[str, str, str]:
        try:
            return _printable(file.path), state, to_json(describe(load(Path(file.path))))
        except (OSError, TooLargeError):
            return _printable(file.path), "", to_json([Details()])

    present = {_printable(file.path): (file, state) for file, state in files if state}
    memos = catalogue.recall(list(present)) if present else {}
    unread = [(file, state) for name, (file, state) in present.items() if name not in memos or memos[name][0] != state]
    with ThreadPoolExecutor(THREADS) as threads:
        fresh = list(threads.map(lambda job: read(*job), unread))
    catalogue.remember(fresh)
    memos |= {name: (state, answer) for name, state, answer in fresh}
    return {file.path: from_json(memos[name][1]) for name, (file, _) in present.items()}


def _combine(file: File, described: list[Details]) -> list[Details]:
    """The manifest's word first, then the document's, then the path's."""
    by_cik = {details.cik: details for details in described}
    registrants = [stated.completed_by(by_cik.get(stated.cik, described[0])) for stated in file.stated]
    if not any(stated.cik for stated in file.stated):
        filing = file.stated[0].without_company() if file.stated else Details()
        registrants = registrants[:1] + [filing.completed_by(other) for other in described[len(registrants[:1]) :]]
    by_path = file.told_by_path()
    return [one.completed_by(by_path.without_company() if n else by_path) for n, one in enumerate(registrants)]


def _why_not(details: Details) -> str | None:
    year = details.filing_year
    if details.form and details.form not in ANNUAL_FORMS:
        return f"it is a {details.form}, not a 10-K"
    if details.cik is None or year is None:
        unknown = {"company": details.cik, "filing year": year}
        what = " and ".join(name for name, value in unknown.items() if value is None)
        return f"its {what} cannot be told; give its cik and filing_date in manifest.csv"
    if year < FIRST_YEAR:
        return f"it was filed in {year}, and Item 1A began in {FIRST_YEAR}"
    if year > today().year:
        return f"its filing year, {year}, is in the future"
    return None


def _version(file: File, state: str | None) -> str:
    return hashlib.sha256(f"{state} {file.stated}".encode()).hexdigest()[:16]


def _folder(source: Source) -> Path:
    return SAMPLE_FOLDER if source == SAMPLE else Path(source.name)


def _origin(source: Source, file: File) -> str:
    if source.kind == SAMPLE.kind:
        return Path(file.path).relative_to(SAMPLE_FOLDER.parent).as_posix()
    return _printable(file.path)


def _printable(path: str) -> str:
    """A file name need not be UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
