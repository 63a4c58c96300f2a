"""The command line. Each command imports its work when it runs."""

import gc
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from riskassets.commands.discover import discover
from riskassets.commands.emerging import draft_type, emerging
from riskassets.commands.options import PATH, scheduler_option, warehouse_option
from riskassets.commands.signals import signals
from riskassets.commands.train import attention, tones, train
from riskassets.commands.upkeep import dagster_config, rebuild, rollback
from riskassets.errors import UserError

if TYPE_CHECKING:
    from riskassets.store.warehouse import Warehouse


def _years(_context: click.Context, _option: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{4})\s*(?:[-–]\s*(\d{4}))?\s*", text)
    if not match or not (years := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise click.BadParameter(f"{text!r} is not a year or a range such as 2021-2024")
    return years


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="riskassets")
def cli() -> None:
    """Turn the risk factors of SEC 10-K filings into a DuckDB warehouse."""


@cli.command(options_metavar="[OPTIONS]")
@click.option("--filings", type=PATH, metavar="DIR", help="A folder of 10-Ks, with or without a manifest.csv.")
@click.option("--tickers", multiple=True, metavar="TICKER...", help="Companies to download, by ticker or CIK.")
@click.option("--all-filers", is_flag=True, help="Download every 10-K on EDGAR.")
@click.option("--years", callback=_years, metavar="YEARS", help="A filing year, or a range such as 2021-2024.")
@click.option("--embedding-model", metavar="NAME", help="Stop unless the warehouse is calibrated for this model.")
@scheduler_option
@warehouse_option
@click.argument("more_tickers", nargs=-1, metavar="")
def run(
    warehouse: "Warehouse",
    filings: Path | None,
    tickers: tuple[str, ...],
    more_tickers: tuple[str, ...],
    all_filers: bool,
    years: range | None,
    embedding_model: str | None,
    scheduler: str | None,
) -> None:
    """Read filings, count their risks and publish.

    With no source given, it reads the saved ones, or a made-up sample if there are none. EDGAR needs your name
    and e-mail address in RISKASSETS_SEC_USER_AGENT.
    """
    from riskassets.commands.run import run, use_cluster

    if more_tickers and not tickers:
        raise UserError(f"{more_tickers[0]!r} follows no option; use --filings for a folder, --tickers for companies")
    companies = [name for names in (*tickers, *more_tickers) for name in names.replace(",", " ").split()]
    if tickers and not companies:
        raise UserError("--tickers names no company")
    if embedding_model:
        warehouse.calibrations.current().require_model(embedding_model)
    use_cluster(warehouse, scheduler)
    run(warehouse, filings, companies, all_filers, years)


@cli.command()
@click.argument("file")
@click.option("--model", type=click.Choice(["sentiment", "risk2vec"]), help="Give the labels of a model from `train`.")
@click.option("--article", is_flag=True, help="With --model: FILE is one article, as text or HTML. A URL always is.")
@warehouse_option
def classify(warehouse: "Warehouse", file: str, model: str | None, article: bool) -> None:
    """Give the risk types of each line of FILE, as JSON lines.

    FILE is UTF-8 text, or - for standard input. It uses the warehouse's calibration, or the shipped one.
    """
    from riskassets.commands.classify import classify

    classify(warehouse, file, model, article, sys.stdout.buffer)


@cli.command()
@click.option("--taxonomy", type=PATH, metavar="FILE", help="Types to add: CSV, TSV or YAML of type and definition.")
@click.option("--replace", is_flag=True, help="Put that file's types in the place of all others.")
@click.option("--remove", multiple=True, metavar="TYPE", help="Remove a type of yours.")
@click.option("--verdicts", type=PATH, metavar="FILE", help="A CSV of text, risk_type, verdict and, if known, caption.")
@click.option("--merges", type=PATH, metavar="FILE", help="The proposed merges, with your yes or no to each.")
@click.option("--embedding-model", metavar="NAME", help="A sentence-transformers model, or `shipped` to go back.")
@click.option(
    "--verdicts-per-type", type=click.IntRange(30, 5000), metavar="N", help="To ask the LLM for.  [default: 300]"
)
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="Stop before using more.  [default: 5000000]")
@click.option("--estimate", is_flag=True, help="Only say how many calls and tokens it would take.")
@click.option("--ask-again", is_flag=True, help="Drop the LLM's earlier lists and verdicts.")
@click.option("--no-llm", is_flag=True, help="Ask no LLM, even if one is set.")
@click.option("--restore", is_flag=True, help="Go back to the previous calibration.")
@warehouse_option
def calibrate(warehouse: "Warehouse", restore: bool, **options: Any) -> None:
    """Learn your own risk types, and recount every year.

    Verdicts come from your file, or from the LLM of RISKASSETS_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.
    """
    from riskassets.commands import calibrate

    if restore and any(options.values()):
        raise UserError("--restore takes no other option than --warehouse")
    if restore:
        calibrate.restore(warehouse)
    else:
        calibrate.calibrate(warehouse, calibrate.Options(**{name: value for name, value in options.items() if value}))


@cli.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8710, show_default=True, help="0 takes any free port.")
@warehouse_option
def explore(warehouse: "Warehouse", port: int) -> None:
    """Browse the published warehouse, at http://127.0.0.1:PORT."""
    from riskassets.explorer.server import serve

    serve(warehouse.database, port)


@cli.group()
def sources() -> None:
    """List or remove what a warehouse reads."""


@sources.command("list")
@warehouse_option
def list_sources(warehouse: "Warehouse") -> None:
    """List the saved sources and removals."""
    from riskassets.commands.run import say

    saved = [str(source) for source in warehouse.library.sources()]
    for line in saved or ["No source is saved; `riskassets run` reads the made-up sample."]:
        say(line)


@sources.command()
@click.argument("name", required=False)
@click.option("--company", metavar="TICKER", help="Remove a company instead, by ticker or CIK.")
@click.option("--filing", metavar="ID", help="Remove a filing instead, by filing_id or accession number.")
@warehouse_option
def remove(warehouse: "Warehouse", name: str | None, company: str | None, filing: str | None) -> None:
    """Remove a source with its filings, and publish."""
    from riskassets.commands.run import bring_up_to_date, say

    library = warehouse.library
    removals = [(name, library.remove_source), (company, library.remove_company), (filing, library.remove_filing)]
    chosen = [(what, removal) for what, removal in removals if what]
    if len(chosen) != 1:
        raise UserError("Give one of: a source's name, --company or --filing")
    what, removal = chosen[0]
    say(f"Removed {what}, with {removal(what):,} filings.")
    bring_up_to_date(warehouse)


@cli.command()
@click.option(
    "--corpus", type=PATH, required=True, metavar="DIR", help="Holds folders of filings, each with a manifest."
)
@click.option("--labels", type=PATH, required=True, metavar="FILE", help="Labelled excerpts, as JSON lines.")
@click.option("--output", type=PATH, default="riskassets/shipped", show_default=True, metavar="DIR")
@click.option(
    "--work", type=PATH, default="build/training", show_default=True, metavar="DIR", help="For finished steps."
)
@click.option(
    "--teacher",
    metavar="MODEL",
    help="Also learn from this transformer, such as sentence-transformers/all-mpnet-base-v2. Days without a GPU.",
)
def retrain(corpus: Path, labels: Path, output: Path, work: Path, teacher: str | None) -> None:
    """Train the shipped model and its calibration from scratch."""
    from riskassets.commands.retrain import retrain

    retrain(corpus, labels, output, work, teacher)


cli.add_command(discover)
cli.add_command(emerging)
cli.add_command(draft_type)
cli.add_command(signals)
cli.add_command(train)
cli.add_command(tones)
cli.add_command(attention)
cli.add_command(rebuild)
cli.add_command(rollback)
cli.add_command(dagster_config)


def main() -> None:
    """A user's mistake is one line, never a traceback."""
    gc.set_threshold(50_000)  # by default, loading the libraries sets off thousands of collections
    try:
        sys.exit(cli(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        sys.exit("Stopped. Run it again to go on from here.")
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except (UserError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    click.echo("Error: " + "".join(c if c.isprintable() else " " for c in message), err=True)
    sys.exit(status)
