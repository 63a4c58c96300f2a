"""A dask.distributed cluster, whose workers run the same tasks as local ones, on the same folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from riskassets.errors import UserError, needing_extra
from riskassets.risks.model import shipped_model
from riskassets.sections import EXTRACTOR_VERSION
from riskassets.store.warehouse import Warehouse

Task = Callable[[], object]
CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 300  # a cluster may start its workers on demand


@dataclass(frozen=True)
class Cluster:
    scheduler: str
    root: Path

    @classmethod
    def of(cls, warehouse: Warehouse) -> "Cluster | None":
        return cls(warehouse.scheduler, warehouse.root) if warehouse.scheduler else None

    @contextmanager
    def connected(self) -> Iterator[tuple[Executor, type[Exception]]]:
        """An executor, and the error of a task whose workers all died."""
        with needing_extra("cluster"):
            from distributed import Client, KilledWorker
            from distributed.comm import get_address_host_port
        try:
            get_address_host_port(self.scheduler)  # a client would hang on a malformed one
            client = Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {self.scheduler}: {error}") from error
        with client:
            try:
                client.wait_for_workers(1, FIRST_WORKER_SECONDS)
            except TimeoutError as error:
                raise UserError(f"The Dask scheduler at {self.scheduler} has no workers") from error
            try:
                yield client.get_executor(pure=False), KilledWorker
            except CancelledError as error:
                raise UserError(f"The Dask scheduler at {self.scheduler} was lost; run again to go on") from error
            except (ImportError, RuntimeError) as error:  # from unpacking a task
                cause = str(error).partition("\n")[0].partition(". ")[0]
                raise UserError(f"The scheduler and every worker need riskassets installed ({cause})") from error

    def guarded(self, task: Task) -> Task:
        """Each task looks for itself, since workers may join at any time."""
        return partial(_run, task, self.root, _release())


@cache
def _release() -> str:
    return f"riskassets {version('riskassets')} (extractor {EXTRACTOR_VERSION}, model {shipped_model().version})"


def _run(task: Task, root: Path, release: str) -> None:
    if release != _release():
        raise UserError(f"A worker has {_release()}, and this run has {release}; install the same everywhere")
    if not (root / "format.json").exists():
        raise UserError(f"A worker cannot see {root}; every worker needs that folder at that path")
    task()
