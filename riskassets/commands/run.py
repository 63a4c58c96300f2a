"""`riskassets run`, and the recount that ends every command that changes a warehouse."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from riskassets.errors import HeldBack, TryAgain, UserError
from riskassets.filings import Source
from riskassets.filings.sources import checked_years
from riskassets.steps.cluster import Cluster
from riskassets.steps.workers import run_all
from riskassets.steps.yearly import stale_years
from riskassets.store.publish import is_published, is_rolled_back
from riskassets.store.summary import summary
from riskassets.store.warehouse import Warehouse

TRIES = 3  # each clears one kind of damage, or meets another run's changes


def launch(job: str, warehouse: Warehouse, year: int | None = None, **asset_configs: dict[str, Any]) -> dict[str, Any]:
    from riskassets.defs import launch  # a run with nothing new never loads Dagster

    return launch.launch(job, warehouse, year, **asset_configs)


def say(line: str, err: bool = False) -> None:
    """A file's name or a filing's words must not drive the terminal."""
    click.echo("".join(character if character.isprintable() else "?" for character in line), err=err)


def use_cluster(warehouse: Warehouse, scheduler: str | None) -> None:
    """One that cannot do the work stops the command before anything is saved."""
    warehouse.scheduler = scheduler
    if cluster := Cluster.of(warehouse):
        warehouse.create()
        run_all([tuple], "the cluster", cluster)


def run(
    warehouse: Warehouse, folder: Path | None, tickers: Sequence[str], all_filers: bool, years: range | None
) -> None:
    checked_years(years)
    library = warehouse.library
    given: list[Source] = []
    if folder:
        given.append(library.add_folder(folder, years))
    if tickers:
        given += library.add_companies(list(tickers), years)
    if all_filers:
        given.append(library.add_all_filers(years))
    survey = library.survey(given or None)
    for problem in survey.problems:
        say(f"Skipped: {problem}", err=True)
    new_years = [year for year in survey.years if years is None or year in years]
    bring_up_to_date(warehouse, new_years, [source.name for source in given] or None)
    if survey.problems:
        say(f"Skipped {len(survey.problems):,} files, named above.")


def relearn_if_needed(warehouse: Warehouse) -> None:
    if warehouse.calibrations.needs_relearning():
        say("Learning your risk types again, from the stored verdicts. No LLM is asked.", err=True)
        with warehouse.mending(), warehouse.calibrations.drafting():
            launch("calibrate", warehouse, None, llm={"enabled": False}, thresholds={"in_place": True})


def bring_up_to_date(warehouse: Warehouse, new_years: Sequence[int] = (), sources: Sequence[str] | None = ()) -> None:
    """Import `new_years` from `sources` (None is all), redo every stale year from what is stored, and publish once."""
    warehouse.create()
    relearn_if_needed(warehouse)
    for tries_left in reversed(range(TRIES)):
        errors = _attempt(warehouse, new_years, sources)
        cleared = [error for error in errors.values() if isinstance(error, TryAgain)]
        if not (cleared and tries_left and _others_can_go_on(errors)):
            break
        for error in cleared:
            say(f"Trying again: {error}", err=True)
        new_years = [year for year in errors if year]
    if errors:
        raise UserError(" | ".join(dict.fromkeys(map(str, errors.values()))))


def _others_can_go_on(errors: dict[int | None, UserError]) -> bool:
    """Any other error of a year, such as EDGAR's refusal, would meet the next year's import too."""
    return all(isinstance(error, HeldBack | TryAgain) for year, error in errors.items() if year)


def _attempt(
    warehouse: Warehouse, new_years: Sequence[int], sources: Sequence[str] | None
) -> dict[int | None, UserError]:
    """Returns the error of each year that failed, and under None that of publishing."""
    errors: dict[int | None, UserError] = {}
    done: set[int] = set()
    # A corrected file may leave one year for another, so the stale years are looked for again after each pass.
    while years := sorted({*new_years, *stale_years(warehouse)} - done):
        for place, year in enumerate(years, len(done) + 1):
            started = time.monotonic()
            can_import = year in new_years and _others_can_go_on(errors)
            only_saved = sources if can_import else []
            try:
                launch("backfill", warehouse, year, filings={} if only_saved is None else {"only_saved": [*only_saved]})
            except UserError as error:
                errors[year] = error
            else:
                say(f"[{place}/{len(done) + len(years)}] {year} done in {time.monotonic() - started:.1f} s", err=True)
        done.update(years)
    try:
        if not is_published(warehouse) and (warehouse.releases() or not errors):
            launch("publish", warehouse)
        if is_rolled_back(warehouse):
            say(f"{warehouse.database} is rolled back. `riskassets rollback` undoes that, and so does new data.")
        elif is_published(warehouse):
            with warehouse.mending(), warehouse.publishing_lock():
                lines = summary(warehouse)
            for line in lines:
                say(line)
    except UserError as error:
        errors[None] = error
    return errors
