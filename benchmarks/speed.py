"""The whole run against peer_stack.py, in one run, and the command line's other timings.

usage: speed.py CORPUS --shared DIR --peer-python PYTHON

CORPUS holds the unpacked `filings/` and `sections/`. PYTHON has the packages that peer_stack.py names.
"""

import argparse
import csv
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
from measuring import RISKASSETS, measure

YEARS = ("2022", "2023")


def copy_filings(corpus: Path, folder: Path) -> int:
    with (corpus / "filings/manifest.csv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["filing_date"].startswith(YEARS)]
    for row in rows:
        (folder / row["path"]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus / "filings" / row["path"], folder / row["path"])
    with (folder / "manifest.csv").open("w", newline="") as manifest:
        table = csv.DictWriter(manifest, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return len(rows)


def time_classify(warehouse: Path, scratch: Path) -> None:
    with duckdb.connect(warehouse / "riskassets.duckdb", read_only=True) as db:
        texts = [text for (text,) in db.sql("select distinct text from sentences where role = 'body'").fetchall()]
    (scratch / "sentences.txt").write_text("\n".join(texts))
    seconds = measure(RISKASSETS, "classify", scratch / "sentences.txt").wall
    print(
        f"classify: {len(texts) / seconds:,.0f} sentences a second on {len(texts):,} distinct ones, start-up included"
    )
    started = time.monotonic()
    with subprocess.Popen([RISKASSETS, "classify", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as p:
        print(texts[0], file=p.stdin, flush=True)
        p.stdout.readline()
        print(f"classify: first answer after {time.monotonic() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--peer-python", required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        filings = copy_filings(args.corpus, folder := scratch / "filings")
        os.sync()
        run = (RISKASSETS, "run", "--filings", folder, "--warehouse", scratch / "warehouse")
        ours, _, memory = measure(*run)
        peer, _, _ = measure(args.peer_python, args.shared / "peer_stack.py", "fastest", folder)
        print(f"{filings} filings: riskassets {ours:.1f} s in {memory:.1f} GB, peer {peer:.1f} s: {peer / ours:.2f}x")
        print(f"a run with nothing new: {measure(*run).wall:.1f} s")
        print(f"--help: {measure(RISKASSETS, '--help').wall:.2f} s")
        print(f"the sample: {measure(RISKASSETS, 'run', '--warehouse', scratch / 'sample').wall:.1f} s")
        time_classify(scratch / "warehouse", scratch)


if __name__ == "__main__":
    main()
