"""What sources have that the catalogue lacks, and getting it in."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from riskassets.errors import UserError
from riskassets.filings.catalogue import Arrival, Catalogue

THREADS = 4  # reading, hashing, compressing and waiting for EDGAR all release the interpreter's lock
_FILES_A_COMMIT = 200
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Task:
    years: tuple[int, ...]  # the filing's year and, after a correction, the one that it leaves
    fetch: Callable[[], list[Arrival]]


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    costly: bool = False  # downloads, each of which is recorded as it arrives
    stop: Event = field(default_factory=Event)  # ends the waits of tasks in flight

    def carry_out(self, catalogue: Catalogue, task_done: Callable[[], None]) -> int:
        """Returns how many filings are new or changed. A task that fails is raised after the others have run."""
        added = 0
        arrivals: list[Arrival] = []
        failures: list[UserError] = []
        try:
            with in_threads([task.fetch for task in self.tasks], self.stop) as futures:
                for future in as_completed(futures) if self.costly else futures:
                    try:
                        arrivals += future.result()
                    except UserError as failure:
                        failures.append(failure)
                    if self.costly or len(arrivals) >= _FILES_A_COMMIT:
                        added, arrivals = added + catalogue.record(arrivals), []
                    task_done()
        finally:
            added += catalogue.record(arrivals)
        if failures:
            cause = next((failure for failure in failures if not isinstance(failure, StoppedError)), failures[0])
            raise UserError(
                f"{len(failures)} of {len(self.tasks)} filings did not arrive; run again to resume. {cause}"
            )
        return added


class StoppedError(UserError):
    def __init__(self) -> None:
        super().__init__("EDGAR keeps refusing or failing requests; wait ten minutes, and run again")


@contextmanager
def in_threads(jobs: Sequence[Callable[[], _Result]], stop: Event) -> Iterator[list[Future[_Result]]]:
    """Start the jobs. An error or Ctrl-C in the block ends them, without waiting out a ten-minute pause."""
    threads = ThreadPoolExecutor(THREADS)
    try:
        yield [threads.submit(job) for job in jobs]
    except BaseException:
        stop.set()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
