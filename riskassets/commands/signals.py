"""`riskassets signals`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from riskassets.commands.options import PATH, warehouse_option

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse

NAMED = 5  # of each kind of fault
_FAULTS = {
    "unmatched": "Unmatched companies",
    "ambiguous": "Ambiguous companies",
    "incomplete": "Incomplete windows",
    "undated": "Filings without a date",
}


@click.command()
@click.option(
    "--prices",
    type=PATH,
    metavar="FILE",
    help="CSV or Parquet of ticker or cik, date and adj_close, and maybe open, high and low.  [default: the last one]",
)
@click.option(
    "--ranker",
    type=click.Choice(["tfidf", "hive"]),
    default="tfidf",
    show_default=True,
    help="What reads the text. hive is a neural network: far slower, and no better on a few hundred companies.",
)
@warehouse_option
def signals(warehouse: "Warehouse", prices: Path | None, ranker: str) -> None:
    """Rank filings by their shares' volatility in the following year.

    Each is scored from its text and from prices before its filing date.
    """
    from riskassets.commands.run import launch, say
    from riskassets.steps.volatility import methods

    methods(ranker)  # a missing extra stops it before anything is saved
    made = launch("volatility", warehouse, prices={"path": prices and str(prices)}, volatility_ranks={"ranker": ranker})
    launch("publish", warehouse)
    for line in (*made["prices"]["notes"], *_report(warehouse), f"Published: {warehouse.database}"):
        say(line)


def _report(warehouse: "Warehouse") -> Iterator[str]:
    import polars as pl

    from riskassets.steps.volatility import RESULT

    tables = warehouse.results.load(RESULT)
    ranks = tables["volatility_ranks"].join(warehouse.filings(), "filing_id", maintain_order="left").reverse()
    scored, by_text, known = (ranks[name].count() for name in ("score", "text_score", "realized_volatility"))
    yield f"Scored {scored:,} of {len(ranks):,} filings, {by_text:,} with their text; {known:,} have a complete window."
    if not by_text:
        yield "Text is scored once ten earlier filings' windows have ended; add earlier years of filings and prices."
    for status, title in _FAULTS.items():
        rows, is_of_company = ranks.filter(window_status=status), status in ("unmatched", "ambiguous")
        rows = rows.unique("cik", keep="first", maintain_order=True) if is_of_company else rows
        if len(rows):
            yield f"{title}: {len(rows):,}" + (" (see volatility_ranks.window_status)" if len(rows) > NAMED else "")
        for row in rows.head(NAMED).iter_rows(named=True):
            year = "" if is_of_company else f", {row['filing_year']}"
            yield f"  {row['company'] or 'A company'} (CIK {row['cik']}){year}: {row['window_detail']}"
    judged = tables["volatility_rankers"].filter(companies="all")
    latest = judged.filter(pl.col("filing_year") == pl.max("filing_year"))
    for place, row in enumerate(latest.iter_rows(named=True)):
        if not place:
            yield f"Spearman with the next year's volatility, on {row['filings']:,} filings of {row['filing_year']}:"
        yield f"  {row['ranker']:<20}{row['spearman']:.3f} ({row['low']:.2f} to {row['high']:.2f})"
