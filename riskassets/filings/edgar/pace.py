"""EDGAR's rate limit, kept by all of a user's processes on a machine, whichever warehouse they fill."""

import hashlib
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from riskassets.filings.plan import StoppedError

REQUESTS_A_SECOND = 10
_REST_SECONDS = 1.02
_log = logging.getLogger(__name__)


class Pace:
    """There are ten permits, and each rests for a second after its request is answered.

    So the server never sees eleven requests in a second, however long any of them was delayed on its way.
    A permit is a file lock, which the system frees when a process dies; its last use is a file's time.
    """

    def __init__(self, service: str, stop: Event) -> None:
        key = hashlib.sha256(f"{Path.home()} {service}".encode()).hexdigest()[:16]
        self._folder = Path(tempfile.gettempdir()) / f"riskassets-edgar-{key}"
        self._pause = self._folder / "paused-until"
        self._stop = stop

    @contextmanager
    def permit(self) -> Iterator[None]:
        lock, stamp = self._take()
        try:
            self.sleep(min(_time_of(stamp) + _REST_SECONDS - time.time(), _REST_SECONDS))
            while (pause := _time_of(self._pause) - time.time()) > 0:
                _log.warning("EDGAR has asked for a pause; waiting %d seconds", pause + 1)
                self.sleep(pause)
            _set_time(stamp, time.time() + 1)  # stands if this process is killed in mid-request
            try:
                yield
            finally:
                _set_time(stamp, time.time())
        finally:
            lock.release()

    def pause(self, seconds: float) -> None:
        """Hold back every process: a request during a block prolongs it."""
        _set_time(self._pause, max(time.time() + seconds, _time_of(self._pause)))

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(max(seconds, 0)):
            raise StoppedError

    def _take(self) -> tuple[FileLock, Path]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        stamps = [self._folder / f"permit-{number}" for number in range(REQUESTS_A_SECOND)]
        while True:
            for stamp in sorted(stamps, key=_time_of):
                with suppress(Timeout):
                    lock = FileLock(stamp.with_suffix(".lock"))
                    lock.acquire(blocking=False)
                    return lock, stamp
            self.sleep(0.05)


def _time_of(stamp: Path) -> float:
    return stamp.stat().st_mtime if stamp.exists() else 0.0


def _set_time(stamp: Path, moment: float) -> None:
    stamp.open("a").close()
    os.utime(stamp, (moment, moment))
