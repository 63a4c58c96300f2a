"""Spreading a year's shards over the machine's cores, or over a cluster."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager
from typing import NamedTuple

import loky
from tqdm import tqdm

from riskassets.errors import UserError
from riskassets.steps.cluster import Cluster, Task

MAX_WORKERS = 8  # each takes about 300 MB
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


class WorkerDied(UserError):
    """A task killed its worker, even when it ran alone. All the other tasks are done."""


class _Pool(NamedTuple):
    executor: Executor
    death: type[Exception]  # what a task raises when its worker has died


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


def run_all(tasks: Sequence[Task], label: str, cluster: Cluster | None = None, here: bool = False) -> None:
    """A task may run twice. `here` runs one at a time in this process."""
    fatal = 0
    # A death takes innocent tasks with it. Those that may have been running are tried alone, the rest together.
    while tasks := lost(tasks, label, cluster, here):
        suspects, tasks = tasks[: 2 * cores()], tasks[2 * cores() :]
        fatal += sum(len(lost([task], label, cluster)) for task in suspects)
    if fatal:
        raise WorkerDied(f"Worker processes keep dying in {label}; is memory short? The finished shards are kept")


def lost(tasks: Sequence[Task], label: str, cluster: Cluster | None = None, here: bool = False) -> list[Task]:
    """Tries each task once, and returns those that a worker's death left undone."""
    if not tasks:
        return []
    with _pool(cluster, here) as pool, progress(label, "shard") as advance:
        futures, finished = {}, set()
        try:
            for place, task in enumerate(tasks):
                futures[pool.executor.submit(cluster.guarded(task) if cluster and not here else task)] = place
            for future in as_completed(futures):
                if not isinstance(future.exception(), pool.death):
                    future.result()
                    finished.add(futures[future])
                    advance(len(finished), len(tasks))
        except pool.death:
            pass  # before all were submitted
        except Exception:
            wait([future for future in futures if not future.cancel()])
            raise
    return [task for place, task in enumerate(tasks) if place not in finished]


@contextmanager
def _pool(cluster: Cluster | None, here: bool) -> Iterator[_Pool]:
    if cluster and not here:
        with cluster.connected() as (executor, death):
            yield _Pool(executor, death)
        return
    # The processes stay between calls, with the model loaded. Ctrl-C is for this process, which then ends them.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    executor = (
        ThreadPoolExecutor(1) if here else loky.get_reusable_executor(cores(), timeout=30, env=_ONE_THREAD, **deaf)
    )
    try:
        yield _Pool(executor, loky.BrokenProcessPool)
    except Exception:
        raise
    except BaseException:
        executor.shutdown(**{"cancel_futures" if here else "kill_workers": True})
        raise
