"""Every request to EDGAR: identified, paced, timed out, retried, and checked before it is believed."""

import os
import re
import tempfile
import time
from collections.abc import Callable
from threading import Event, local
from typing import IO, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3

from riskassets.errors import UserError
from riskassets.filings.copies import MAX_SUBMISSION_BYTES, TooLargeError
from riskassets.filings.edgar.pace import Pace

TIMEOUT_SECONDS = 20.0
RETRY_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0)
BLOCK_SECONDS = 610.0  # how long EDGAR blocks a client
MIRROR_PAUSE_SECONDS = 10.0  # doubled at each refusal
MAX_REFUSALS = 4
MAX_FAILURES_IN_A_ROW = 6  # past this the service is down, and trying each of 7,000 filings would take all day
SLOWEST_BYTES_A_SECOND = 10_000

_REFUSAL = re.compile(rb"(?i)Request Rate Threshold Exceeded|Undeclared Automated Tool")
_NO_SUCH_FILE = re.compile(rb"<Code>(?:AccessDenied|NoSuchKey)</Code>")  # how the archive's storage says 404
_Answer = TypeVar("_Answer")


class BadAnswerError(Exception):
    """Worth asking again."""


class MissingError(UserError):
    """EDGAR has no such file."""


class BrokenError(UserError):
    """Every attempt at one file failed."""


class _RefusedError(Exception):
    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"HTTP {response.status_code}")
        wait = response.headers.get("Retry-After", "").strip()
        self.seconds = min(float(wait), 3600) if wait.isdecimal() else None


class Client:
    def __init__(self) -> None:
        self.stop = Event()
        self._identity = _identity()
        self._mirror = _mirror()
        self._pace = Pace(self._mirror or "sec.gov", self.stop)
        self._thread = local()
        self._failures_in_a_row = 0

    def get(self, url: str, read: Callable[[IO[bytes]], _Answer]) -> _Answer:
        """`url` is on one of the SEC's hosts. `read` gets the whole body, and raises BadAnswerError to ask again."""
        failures = refusals = 0
        while True:
            try:
                with tempfile.TemporaryFile() as body:
                    self._download(url, body)
                    body.seek(0)
                    answer = read(body)
                self._failures_in_a_row = 0
                return answer
            except _RefusedError as refusal:
                refusals += 1
                if refusals == MAX_REFUSALS:
                    self.stop.set()
                    raise UserError(
                        f"EDGAR keeps refusing requests ({refusal}): wait ten minutes, and check that "
                        "RISKASSETS_SEC_USER_AGENT gives your name and e-mail address"
                    ) from None
                if self._mirror and refusal.seconds is None:
                    self._pace.pause(MIRROR_PAUSE_SECONDS * 2 ** (refusals - 1))
            except (BadAnswerError, requests.RequestException, urllib3.exceptions.HTTPError) as error:
                if failures == len(RETRY_SECONDS):
                    self._failures_in_a_row += 1
                    if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                        self.stop.set()
                    raise BrokenError(f"{self._name(url)} failed {failures + 1} times: {_cause(error)}") from None
                self._pace.sleep(RETRY_SECONDS[failures])
                failures += 1

    def _download(self, url: str, body: IO[bytes]) -> None:
        if not hasattr(self._thread, "session"):
            self._thread.session = requests.Session()
        address = self._mirror + urlsplit(url).path if self._mirror else url
        headers = {"User-Agent": self._identity, "Accept-Encoding": "gzip, deflate"}
        with self._pace.permit():
            # A redirect would be a second request on one permit.
            response = self._thread.session.get(
                address, headers=headers, timeout=TIMEOUT_SECONDS, stream=True, allow_redirects=False
            )
        with response:
            if response.status_code == 429:
                raise self._refused(response)
            _receive(response, body)
        small = body.tell() < 50_000
        body.seek(0)
        page = body.read() if small else b""
        if response.status_code in (404, 410) or (response.status_code == 403 and _NO_SUCH_FILE.search(page)):
            raise MissingError(f"{self._name(url)} does not exist (HTTP {response.status_code})")
        if response.status_code == 403 or _REFUSAL.search(page):
            raise self._refused(response)
        if response.status_code != 200:
            raise BadAnswerError(f"HTTP {response.status_code}")

    def _refused(self, response: requests.Response) -> _RefusedError:
        refusal = _RefusedError(response)
        usual = MIRROR_PAUSE_SECONDS if self._mirror else BLOCK_SECONDS
        self._pace.pause(usual if refusal.seconds is None else max(refusal.seconds, 1))
        return refusal

    def _name(self, url: str) -> str:
        # Never the mirror's own address, which may hold a password.
        return f"{urlsplit(url).path} on the EDGAR mirror" if self._mirror else url


def _receive(response: requests.Response, body: IO[bytes]) -> None:
    started = time.monotonic()
    while chunk := response.raw.read1(1 << 18, decode_content=True):
        body.write(chunk)
        if body.tell() > MAX_SUBMISSION_BYTES:
            raise TooLargeError(MAX_SUBMISSION_BYTES)
        if time.monotonic() - started > TIMEOUT_SECONDS + body.tell() / SLOWEST_BYTES_A_SECOND:
            raise BadAnswerError("the answer came too slowly")


def _cause(error: Exception) -> str:
    if isinstance(error, BadAnswerError):
        return str(error)
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
        return f"no answer in {TIMEOUT_SECONDS:g} seconds"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted"
    return "no connection" if isinstance(error, requests.ConnectionError) else "the answer was cut off"


def _identity() -> str:
    identity = os.environ.get("RISKASSETS_SEC_USER_AGENT", "").strip()
    if not (re.search(r"\S@\S+\.\S", identity) and identity.isprintable()):
        raise UserError(
            "EDGAR asks who you are: set RISKASSETS_SEC_USER_AGENT to your name and e-mail address, "
            'like "Example Research data@example.com"'
        )
    return identity.encode("ascii", "replace").decode()


def _mirror() -> str | None:
    mirror = os.environ.get("RISKASSETS_EDGAR_URL", "").strip().rstrip("/")
    if mirror and not re.match(r"(?i)https?://[^/\s]", mirror):
        raise UserError("RISKASSETS_EDGAR_URL must start with http:// or https://")
    return mirror or None
