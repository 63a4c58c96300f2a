"""What the benchmarks share: measuring a command, and making new filings from the corpus."""

import csv
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

RISKASSETS = str(Path(sys.executable).with_name("riskassets"))


class Cost(NamedTuple):
    """Of all of a command's processes."""

    wall: float
    cpu: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU-seconds, {self.gigabytes:.2f} GB"


def measure(*command: object) -> Cost:
    def children_cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu_before, peak = time.monotonic(), children_cpu(), 0
    quiet = {"stdout": subprocess.DEVNULL, "env": os.environ | {"ORT_DISABLE_TELEMETRY": "1"}}
    process = psutil.Popen([str(part) for part in command], **quiet)
    while True:
        try:
            status = process.wait(0.25)
            break
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.monotonic() - started, children_cpu() - cpu_before, peak / 1e9)


def write_filings(folder: Path, ciks: range, document: Callable[[int], bytes], year: int, suffix: str) -> Path:
    """`document` gives a CIK's 10-K."""
    folder.mkdir(parents=True)
    for cik in ciks:
        (folder / f"{cik}{suffix}").write_bytes(document(cik))
    rows = (f"{cik}{suffix},{cik},Company {cik},10-K,{year}-03-01" for cik in ciks)
    (folder / "manifest.csv").write_text("\n".join(["path,cik,company,form,filing_date", *rows]))
    return folder


def altered_filings(corpus: Path, folder: Path, ciks: range, year: int) -> Path:
    """Whole HTML filings of 2022 on, under new CIKs. Each swaps its commonest words for others, so no cache helps."""
    with (corpus / "filings/manifest.csv").open() as manifest:
        paths = [row["path"] for row in csv.DictReader(manifest) if row["filing_date"] >= "2022"]
    paths = [path for path in paths if path.endswith(".htm")]
    random.Random(0).shuffle(paths)

    def altered(cik: int) -> bytes:
        document, lots = (corpus / "filings" / paths[cik % len(paths)]).read_bytes(), random.Random(cik)
        for word, others in _SWAPS.items():
            document = document.replace(b" %s " % word, b" %s " % lots.choice(others.split()))
        return document

    return write_filings(folder, ciks, altered, year, ".htm")


_SWAPS = {
    b"our": b"its their these those such said",
    b"the": b"this that each every any some",
    b"or": b"and/or nor plus versus",
    b"in": b"within inside amid across throughout",
    b"could": b"might can would should",
}
