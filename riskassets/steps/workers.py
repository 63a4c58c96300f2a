"""Spreading a year's shards over the machine's cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager

import loky
from tqdm import tqdm

from riskassets.errors import UserError

MAX_WORKERS = 8  # each takes about 300 MB
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


def cores() -> int:
    return min(loky.cpu_count(), MAX_WORKERS)


@contextmanager
def progress(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line now and then. Give the callback what is done, and the total."""
    wait_for = 0.3 if sys.stderr.isatty() else 15
    with tqdm(desc=label, unit=unit, delay=wait_for, mininterval=wait_for, leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def run_all(tasks: Sequence[Callable[[], None]], label: str, here: bool = False) -> None:
    """The worker processes stay between calls, with the model loaded. `here` runs one task at a time without them."""
    if not tasks:
        return
    pool = ThreadPoolExecutor(1) if here else loky.get_reusable_executor(cores(), timeout=30, env=_ONE_THREAD)
    futures = [pool.submit(task) for task in tasks]
    try:
        with progress(label, "shard") as advance:
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                advance(done, len(futures))
    except loky.BrokenProcessPool as error:
        raise UserError(f"A worker process died in {label}; run again to go on from the finished shards") from error
    finally:
        wait([future for future in futures if not future.cancel()])
