"""Large years: their time and memory, adding 50 filings to one, and publishing many.

usage: scale.py real    SCRATCH --corpus DIR --sizes 60 240
       scale.py forge   SCRATCH --donor WAREHOUSE [--size 7000]
       scale.py add     SCRATCH --corpus DIR [--first 2000000]
       scale.py publish SCRATCH [--years 20]

`real` runs years of altered filings. `forge` makes a year cheaply, for the two that follow it: each filing's
shards are a donor filing's under a new identity, and all the rest (catalogue, checks, counts, peers, publishing) is
real. `add` gives that year 50 altered filings. `publish` links its shards into many years, and publishes them.
"""

import argparse
import shutil
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl
from measuring import RISKASSETS, altered_filings, measure, write_filings

from riskassets.commands.run import run
from riskassets.steps import yearly
from riskassets.store import analyses
from riskassets.store.publish import publish
from riskassets.store.snapshots import RELEASE, SHARDED, Snapshot, read_parquet, write_parquet
from riskassets.store.warehouse import Warehouse

YEAR = 2025


def real(args: argparse.Namespace) -> None:
    for size in args.sizes:
        folder = altered_filings(args.corpus, args.scratch / f"filings-{size}", range(10**6, 10**6 + size), YEAR)
        warehouse = Warehouse(args.scratch / f"real-{size}")
        cost = measure(RISKASSETS, "run", "--filings", folder, "--warehouse", warehouse.root)
        print(f"{size} filings, {_sentences(warehouse):,} sentences: {cost}", flush=True)
        shutil.rmtree(folder), shutil.rmtree(warehouse.root)


def _sentences(warehouse: Warehouse) -> int:
    rows = warehouse.year(YEAR).scan(warehouse.releases()[YEAR], "sentences", checked=False)
    return rows.select(pl.len()).collect().item()


def forge(args: argparse.Namespace) -> None:
    write_filings(args.scratch / "stand-ins", range(1, args.size + 1), lambda cik: b"%d" % cik, YEAR, ".txt")
    cost = measure(sys.executable, __file__, "_forge", args.scratch, "--donor", args.donor)
    print(f"{args.size} forged filings, {_sentences(Warehouse(args.scratch / 'big')):,} sentences: {cost}")


def _forge(args: argparse.Namespace) -> None:
    donor = Warehouse(args.donor)
    releases = donor.publishable()
    # In this order a company's filings lie far apart, so that compression does not see its repeated text.
    donors = donor.filings().filter("counted", section_status="found").sort("filing_year", "shard").to_dicts()
    members: dict[Path, list[dict]] = {}

    @cache
    def stored(number: int, asset: str, place: int) -> pl.DataFrame:
        return read_parquet(donor.year(number).paths(releases[number], asset)[place])

    def borrowed(asset: str, filing: dict) -> pl.DataFrame:
        one = donors[int(filing["filing_id"].split("_")[0]) % len(donors)]
        rows = stored(one["filing_year"], asset, one["shard"]).filter(filing_id=one["filing_id"])
        return rows.with_columns(**{name: pl.lit(filing[name]) for name in ("filing_id", "input_key") if name in rows})

    def run_all(tasks: list, *_: object) -> None:
        for _make, inputs, output, *settings in (task.args for task in tasks):
            members[output] = members[inputs[0]] if inputs else settings[0]
            write_parquet(pl.concat(borrowed(output.parent.name, filing) for filing in members[output]), output)
        stored.cache_clear()

    yearly.run_all = run_all
    run(Warehouse(args.scratch / "big"), args.scratch / "stand-ins", (), False, None)


def add(args: argparse.Namespace) -> None:
    folder = altered_filings(args.corpus, args.scratch / f"more-{args.first}", range(args.first, args.first + 50), YEAR)
    warehouse = Warehouse(args.scratch / "big")
    before = _sentences(warehouse)
    cost = measure(RISKASSETS, "run", "--filings", folder, "--warehouse", warehouse.root)
    print(f"50 more filings, {_sentences(warehouse) - before:,} sentences: {cost}")
    print(f"nothing new: {measure(RISKASSETS, 'run', '--warehouse', warehouse.root)}")


def many(args: argparse.Namespace) -> None:
    """Each year has filings of its own, but the same shards of text. None has rows of risk_changes."""
    big, warehouse = Warehouse(args.scratch / "big"), Warehouse(args.scratch / "many")
    numbers, release = range(YEAR - args.years + 1, YEAR + 1), big.releases()[YEAR]
    warehouse.create()
    shutil.copytree(big.calibrations.folder, warehouse.calibrations.folder)
    for number in numbers:
        folder = write_filings(args.scratch / f"one-{number}", range(1, 2), lambda _: b"1", number, ".txt")
        warehouse.library.add_folder(folder)
        warehouse.library.sync(number)
        year, filings = warehouse.year(number), big.year(YEAR).scan(release, "counted_filings").collect()
        own = {a: [f"{name}-{number}" for name in release.shards[a]] for a in (*SHARDED, RELEASE, "counted_filings")}
        for asset in (*SHARDED, RELEASE):
            (year.folder / asset).mkdir(parents=True)
            for source, name in zip(big.year(YEAR).paths(release, asset), own[asset], strict=True):
                year.path(asset, name).hardlink_to(source)
        filings = filings.with_columns(pl.col("filing_id") + f"-{number}", filing_year=pl.lit(number, pl.Int32))
        write_parquet(filings, year.path("counted_filings", own["counted_filings"][0]))
        year.commit(RELEASE, replace(release, shards=own))
        for asset in analyses.CHECKS:
            source, target = analyses.folder(big, YEAR), analyses.folder(warehouse, number)
            shutil.copytree(source.folder / asset, target.folder / asset)
            basis = analyses.basis(warehouse.releases(), asset, number)
            target.commit(asset, Snapshot({asset: source.snapshot(asset).shards[asset]}, {"basis": basis}))
    again = (sys.executable, __file__, "_publish", args.scratch)
    print(
        f"{args.years} years from nothing: {measure(*again)}; {warehouse.database.stat().st_size / 1e9:.2f} GB",
        flush=True,
    )
    year.hold_back([replace(release.checks[0], detail=str(time.time()))])  # changes the fingerprint, and no shard
    print(f"{args.years} years, from a copy of the last publish: {measure(*again)}")


def _publish(args: argparse.Namespace) -> None:
    print(publish(Warehouse(args.scratch / "many")), file=sys.stderr)


if __name__ == "__main__":
    steps = {"real": real, "forge": forge, "add": add, "publish": many, "_forge": _forge, "_publish": _publish}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--donor", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[7000])
    parser.add_argument("--size", type=int, default=7000)
    parser.add_argument("--first", type=int, default=2_000_000, help="the first new CIK")
    parser.add_argument("--years", type=int, default=20)
    arguments = parser.parse_args()
    steps[arguments.step](arguments)
