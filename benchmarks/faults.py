"""Real faults in real runs, on the made-up sample's filings.

usage: faults.py [FAULT ...] [--small-disk DIR]

After each, the published file must be the old one or the new one, and the next run must give the new one.
DIR is an empty file system of 20 to 100 MB, as made by `mount -t tmpfs -o size=30m none DIR`. It gets filled.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import psutil
from measuring import RISKASSETS

from riskassets.filings.sources import SAMPLE_FOLDER

TABLES = ("filings", "sentences", "risk_factors", "risk_mentions", "company_risk_counts", "risk_changes")
MOMENTS = 20


def published(warehouse: Path) -> list:
    with duckdb.connect() as db:
        db.execute(f"attach '{warehouse}/riskassets.duckdb' as w (read_only)")
        return [db.sql(f"from w.{table} order by all").fetchall() for table in (*TABLES, "similar_filings")]


class Trials:
    """The old warehouse has the filings of 2023. Each trial adds those of 2024 to a copy of it."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.source = scratch, shutil.copytree(SAMPLE_FOLDER, scratch / "source")
        self.finish(scratch / "old", "--years", "2023")
        self.old = published(scratch / "old")
        with self.running(warehouse := self.copy()) as process:
            self.files = self.wait_for_files(process, warehouse, sys.maxsize)
        self.new = published(warehouse)
        assert self.new != self.old

    def copy(self, parent: Path | None = None) -> Path:
        return shutil.copytree(self.scratch / "old", Path(tempfile.mkdtemp(dir=parent or self.scratch)) / "w")

    @contextmanager
    def running(self, warehouse: Path, *options: str) -> Iterator[psutil.Popen]:
        years = () if "--years" in options else ("--years", "2024")
        command = [RISKASSETS, "run", "--filings", self.source, "--warehouse", warehouse, *years, *options]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def finish(self, warehouse: Path, *options: str) -> None:
        with self.running(warehouse, *options) as process:
            assert process.wait() == 0, process.stderr.read()

    def wait_for_files(self, process: psutil.Popen, warehouse: Path, count: int) -> int:
        """A moment is a number of new files, so that the moments fall in the work and not in the start-up."""

        def names() -> set[str]:
            found = (f"{folder}/{name}" for folder, _, files in os.walk(warehouse) for name in files)
            return {name for name in found if not name.endswith(".tmp") or "/.riskassets.duckdb" in name}

        before = seen = names()
        while process.poll() is None and len((seen := seen | names()) - before) < count:
            time.sleep(0.03)
        return len(seen - before)

    def judge(self, fault: str, warehouse: Path) -> None:
        left = published(warehouse)
        assert left in (self.old, self.new), fault
        self.finish(warehouse)
        assert published(warehouse) == self.new, fault
        print(f"{fault}: left the {'old' if left == self.old else 'new'} file; the next run finished", flush=True)


def one_line(process: psutil.Popen) -> str:
    errors = process.communicate()[1]
    assert process.returncode and "Traceback" not in errors, errors
    return errors.splitlines()[-1]


def kill(trials: Trials) -> None:
    """Every other time the workers are spared, and are still there when the next run starts."""
    for moment in range(1, MOMENTS + 1):
        with trials.running(warehouse := trials.copy()) as process:
            files = trials.wait_for_files(process, warehouse, trials.files * moment // MOMENTS)
            assert process.poll() is None, "the run ended before it was killed"
            (os.kill if moment % 2 else os.killpg)(process.pid, signal.SIGKILL)
            process.wait()
            trials.judge(f"kill -9 after {files} of {trials.files} files", warehouse)


def interrupt(trials: Trials) -> None:
    for share in (0.25, 0.5, 0.95):
        with trials.running(warehouse := trials.copy()) as process:
            trials.wait_for_files(process, warehouse, int(trials.files * share))
            os.killpg(process.pid, signal.SIGINT)
            trials.judge(f"Ctrl-C ({one_line(process)})", warehouse)


def full_disk(trials: Trials, disk: Path) -> None:
    for room in (12_000, 150_000, 2_000_000):
        warehouse = trials.copy(disk)
        (ballast := warehouse.with_name("ballast")).write_bytes(bytes(shutil.disk_usage(disk).free - room))
        with trials.running(warehouse) as process:
            said = one_line(process)
        ballast.unlink()
        trials.judge(f"{room:,} bytes free ({said})", warehouse)
        shutil.rmtree(warehouse.parent)


def two_runs(trials: Trials) -> None:
    with trials.running(warehouse := trials.copy()) as first, trials.running(warehouse) as second:
        assert (first.wait(), second.wait()) == (0, 0) and published(warehouse) == trials.new
    print("two runs at once: both finished")


def _kill_a_busy_one(workers: Callable[[], list[psutil.Process]], run: psutil.Popen, warehouse: Path) -> None:
    """The first embedding takes a worker a while, since it loads the model."""
    while (
        not (warehouse / "data/2024/counted_filings.json").exists()
        or not (warehouse / "data/2024/sentences.json").exists()
    ):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.01)
    while True:
        assert not (warehouse / "data/2024/embeddings.json").exists(), "too late"
        for worker in workers():
            with suppress(psutil.NoSuchProcess):
                if _cpu_in(worker, 0.05) > 0.015:
                    return worker.kill()


def _cpu_in(process: psutil.Process, seconds: float) -> float:
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return sum(process.cpu_times()[:2]) - before


def dead_worker(trials: Trials) -> None:
    with trials.running(warehouse := trials.copy()) as process:
        _kill_a_busy_one(
            lambda: [p for p in process.children() if "popen_loky" in str(p.cmdline())], process, warehouse
        )
        assert process.wait() == 0 and published(warehouse) == trials.new
    print("a local worker killed at work: the same run finished")


def cluster(trials: Trials) -> None:
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as dask:
        workers = [psutil.Process(nanny.pid) for nanny in dask.workers.values()]
        with trials.running(warehouse := trials.copy(), "--scheduler", dask.scheduler_address) as process:
            _kill_a_busy_one(lambda: workers, process, warehouse)
            assert process.wait() == 0, process.stderr.read()
    assert published(warehouse) == trials.new
    print("a Dask worker killed at work: the same run finished, with the tables of a local run")


if __name__ == "__main__":
    faults = {fault.__name__: fault for fault in (kill, interrupt, two_runs, dead_worker, cluster)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", default=[*faults], help=", ".join(faults))
    parser.add_argument("--small-disk", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        made = Trials(Path(name))
        if args.small_disk:
            full_disk(made, args.small_disk)
        for fault in args.faults:
            faults[fault](made)
