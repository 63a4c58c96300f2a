"""Running the product as a user does, and made-up filings to run it on."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import duckdb

from riskassets.cli import main

COMMAND = str(Path(sys.executable).with_name("riskassets"))
CYBER = (
    "Cyberattacks could expose our customers' confidential data.",
    "Hackers use ransomware and phishing to break into our systems. Any of these could harm our results.",
)
RATES = (
    "Rising interest rates could increase our borrowing costs.",
    "The Federal Reserve has raised interest rates several times, and may raise them again.",
)
TARIFFS = (
    "Tariffs and trade wars could raise the cost of our imports.",
    "New tariffs on goods from China and retaliatory duties would hurt our margins.",
)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def riskassets(*arguments):
    """The command line in this process, which saves loading Dagster for each call."""
    out, err = io.StringIO(), io.StringIO()
    with patch("sys.argv", ["riskassets", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            return Outcome(stop.code or 0, out.getvalue(), err.getvalue())


def query(warehouse, sql):
    with duckdb.connect() as db:
        db.execute(f"attach '{warehouse / 'riskassets.duckdb'}' as w (read_only); use w")
        return db.sql(sql).fetchall()


def counts(warehouse):
    return query(warehouse, "from company_risk_counts order by all")


def ten_k(*factors):
    risks = "".join(f"<p><b>{caption}</b></p><p>{body}</p>" for caption, body in factors)
    return (
        "<html><body><p>A made-up annual report on Form 10-K.</p><p><b>Item 1. Business</b></p><p>We make gears.</p>"
        f"<p><b>Item 1A. Risk Factors</b></p>{risks}<p><b>Item 1B. Unresolved Staff Comments</b></p><p>None.</p>"
        "<p><b>Item 2. Properties</b></p><p>We lease a mill.</p></body></html>"
    )


def write_folder(folder, documents):
    """`documents` maps (CIK, filing year) to a document."""
    folder.mkdir(exist_ok=True)
    manifest = ["path,cik,company,filing_date"]
    for (cik, year), document in documents.items():
        (folder / f"{cik}-{year}.htm").write_text(document)
        manifest.append(f"{cik}-{year}.htm,{cik},Made-up {cik},{year}-03-01")
    (folder / "manifest.csv").write_text("\n".join(manifest))
    return folder
