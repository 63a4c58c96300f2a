"""Times the explorer's pages over HTTP, on a warehouse or on a copy with several times its companies.

usage: python benchmarks/explorer.py WAREHOUSE [--times 10]

The filings shown are the longest that have a redline, in the fullest year that has any. The server caches no page or
result. It prints each page's first answer, and the median of five more.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import requests

from riskassets.store.schema import TABLES
from riskassets.store.views import VIEWS

LONGEST = """
    select filing_id, cik, filing_year from filings
    where filing_year = (select mode(filing_year) from filings semi join risk_changes using (filing_year))
      and filing_id in (select filing_id from risk_changes)
    order by words desc, filing_id limit 2
"""
OF_OTHER_COMMANDS = (  # pages that are timed if the warehouse has their rows
    "select '/topics', format('/topic/{}/{}', method, topic_no) from topics order by size desc",
    "select '/ranking', '/volatility/' || filing_id from volatility_ranks where score is not null order by score desc",
    "select '/tone', '/tone?filing=' || filing_id from factor_tones order by factor_no desc",
    "select '/risk2vec', '/risk2vec?word=' || word from nearest_words",
)


def enlarge(source: Path, target: Path, times: int) -> None:
    """Every company again under other CIKs, in the order of a publish: year by year."""
    with duckdb.connect(target, config={"storage_compatibility_version": "v1.0.0"}) as db:
        db.execute(f"attach '{source}' as source (read_only)")
        years = [year for (year,) in db.sql("select distinct filing_year from source.filings order by 1").fetchall()]
        for table in TABLES:
            renamed = [f"{{0}} || {name} as {name}" for name in table.names if name.endswith("filing_id")]
            renamed += ["{0} * 10 ** 7 + cik as cik"] * ("cik" in table.names)
            db.execute(f"create table {table.name} as from source.{table.name} {'limit 0' if renamed else ''}")
            in_year = "filing_id in (select filing_id from source.filings where filing_year = {})"
            parts = [in_year.format(year) for year in years] if "filing_id" in table.names else ["true"]
            for part in parts if renamed else []:
                rows = db.sql(f"from source.{table.name} where {part}").to_arrow_table()
                db.register("part", rows.sort_by([(name, "ascending") for name in table.key]))
                copies = (f"select * replace ({', '.join(renamed).format(n)}) from part" for n in range(1, times + 1))
                db.execute(f"insert into {table.name} {' union all '.join(copies)}")
        for view in VIEWS:
            db.execute(f"create view {view.name} as {view.sql}")


def time_pages(warehouse: Path) -> None:
    with duckdb.connect(warehouse / "riskassets.duckdb", read_only=True) as db:
        (one, cik, year), (two, _, _) = db.sql(LONGEST).fetchall()
        others = [path for sql in OF_OTHER_COMMANDS for row in db.sql(sql).limit(1).fetchall() for path in row]
        print(f"{len(db.table('filings')):,} filings, {len(db.table('sentences')):,} sentences")
    paths = ["/", "/?industry=Banks&span=all", "/companies", f"/company/{cik}?year={year}", f"/filing/{one}"]
    paths += [f"/changes/{one}", f"/compare?left={one}", f"/compare?left={one}&right={two}", "/risks", "/risk/war"]
    paths += [f"/sentences?type=cyberattack&year={year}"]
    paths += [f"/search?year={year}&q={words}" for words in ("apple", "supply chain", "the", "no such phrase")]
    command = [Path(sys.executable).with_name("riskassets"), "explore", "--port", "0", "--warehouse", warehouse]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            site = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            requests.get(f"{site}/static/icon.svg")
            for path in paths + others:
                times = []
                for _ in range(6):
                    started = time.perf_counter()
                    requests.get(site + path).raise_for_status()
                    times.append(1000 * (time.perf_counter() - started))
                print(f"{times[0]:6.0f} ms first {statistics.median(times[1:]):6.0f} ms  {path[:70]}", flush=True)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--times", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.times > 1:
            enlarge(options.warehouse / "riskassets.duckdb", Path(folder) / "riskassets.duckdb", options.times)
        time_pages(Path(folder) if options.times > 1 else options.warehouse)


if __name__ == "__main__":
    main()
