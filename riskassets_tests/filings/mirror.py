"""EDGAR on loopback: made-up filings in the shapes of the recorded responses, with faults on demand.

with Mirror() as mirror:
    mirror.add_company(9900000101, "Gearbox Inc.", ["GEAR"])
    filing = mirror.add_filing(9900000101, "2023-02-17")
    mirror.fail(filing.path, "truncate", "stall", "429")  # the next three requests for it
    subprocess.run([...], env=os.environ | mirror.environment)
"""

import gzip
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Lock, Thread
from typing import NamedTuple

from riskassets_tests.filings import made_up

IDENTITY = "Made-up Research data@example.com"
PAGES = {
    "403": (403, b"<html><title>SEC.gov | Request Rate Threshold Exceeded</title></html>"),
    "404": (404, b"<html><title>Not Found</title></html>"),
    "429": (429, b"Too many requests"),
    "500": (500, b"Internal error"),
    "no-such-key": (403, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"),
    "error-page": (200, b"<html><title>SEC.gov | File Unavailable</title><body>Try again later.</body></html>"),
    "throttle-page": (200, b"<html><title>SEC.gov | Request Rate Threshold Exceeded</title></html>"),
    "empty": (200, b""),
}
FAULTS = (*PAGES, "truncate", "truncate-quietly", "stall", "drip", "hang-up")


class Request(NamedTuple):
    at: float
    path: str
    identity: str
    fault: str | None


@dataclass
class Filing:
    ciks: list[int]
    filed: str
    form: str
    accession: str
    document: bytes
    exhibits: tuple

    @property
    def path(self):
        return f"/Archives/edgar/data/{self.ciks[0]}/{self.accession.replace('-', '')}/report.htm"

    @property
    def submission_path(self):
        return self.path.replace("report.htm", f"{self.accession}.txt")


class Mirror:
    def __init__(self):
        self.companies = {}
        self.filings = []
        self.files = {}  # by path; served before anything that is made up
        self.requests = []
        self.page_size = 1000  # filings on a page of a company's list
        self.indexed_until = None  # later filings are only in the daily indexes
        self.retry_after = None
        self._faults = []
        self._lock = Lock()
        self._closing = Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mirror = self
        Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {"RISKASSETS_EDGAR_URL": self.url, "RISKASSETS_SEC_USER_AGENT": IDENTITY}
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add_company(self, cik, name, tickers=(), sic="3560"):
        self.companies[cik] = {"cik": str(cik), "name": name, "tickers": list(tickers), "sic": sic}

    def add_filing(self, cik, filed, form="10-K", document=None, exhibits=(), jointly_with=()):
        accession = f"{cik:010}-{filed[2:4]}-{len(self.filings) + 1:06}"
        filing = Filing([cik, *jointly_with], filed, form, accession, document or made_up.primary(accession), exhibits)
        self.filings.append(filing)
        return filing

    def add_recorded(self, folder):
        """Serve a folder of recorded responses: the list of tickers, and submissions/."""
        self.files["/files/company_tickers_exchange.json"] = (folder / "company_tickers_exchange.json").read_bytes()
        for file in (folder / "submissions").iterdir():
            content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            self.files[f"/submissions/{file.name.removesuffix('.gz')}"] = content

    def fail(self, part_of_path, *faults, forever=False):
        """Answer the next matching requests with these FAULTS, in turn."""
        self._faults.append((part_of_path, list(faults), forever))

    def heal(self):
        self._faults.clear()

    def served(self, part_of_path):
        return [request.path for request in self.requests if part_of_path in request.path and not request.fault]

    def busiest_second(self):
        times = [request.at for request in self.requests]
        return max(sum(start <= at <= start + 1 for at in times) for start in times)

    def receive(self, path, identity):
        """The fault to show, if any, and the right answer."""
        with self._lock:
            content = self._content(path)
            fault = None if content is not None else "no-such-key" if "daily-index" in path else "404"
            for part_of_path, faults, forever in self._faults:
                if part_of_path in path and faults:
                    fault = faults[0] if forever else faults.pop(0)
                    break
            fault = fault if "@" in identity else "403"
            self.requests.append(Request(time.monotonic(), path, identity, fault))
        return fault, content or b""

    def _content(self, path):
        if path in self.files:
            return self.files[path]
        if path == "/files/company_tickers_exchange.json":
            rows = [[cik, one["name"], t, "NYSE"] for cik, one in self.companies.items() for t in one["tickers"]]
            return json.dumps({"fields": ["cik", "name", "ticker", "exchange"], "data": rows}).encode()
        if found := re.fullmatch(r"/submissions/CIK(\d{10})(?:-submissions-(\d+))?\.json", path):
            return self._page(int(found[1]), int(found[2] or 0)) if int(found[1]) in self.companies else None
        if found := re.fullmatch(r"/Archives/edgar/full-index/(\d+)/QTR(\d)/master\.idx", path):
            until = self.indexed_until or date.today().isoformat()
            quarter = [
                one for one in self.filings if (one.filed[:4], str((int(one.filed[5:7]) + 2) // 3)) == found.groups()
            ]
            return self._index([one for one in quarter if one.filed <= until], until, "-")
        if found := re.fullmatch(r"/Archives/edgar/daily-index/\d+/QTR\d/master\.(\d{8})\.idx", path):
            day = date.fromisoformat(found[1]).isoformat()
            filings = [one for one in self.filings if one.filed == day]
            return self._index(filings, day, "") if filings else None
        for one in self.filings:
            if path.endswith(one.path.split("/", 5)[5]):
                return one.document
            if path.endswith(one.submission_path.split("/", 5)[5]):
                filers = [(cik, self.companies[cik]["name"], self.companies[cik]["sic"]) for cik in one.ciks]
                return made_up.submission(one.accession, one.filed, filers, one.document, one.form, one.exhibits)
        return None

    def _page(self, cik, number):
        filings = sorted((one for one in self.filings if cik in one.ciks), key=lambda one: one.filed, reverse=True)
        pages = [filings[start : start + self.page_size] for start in range(0, len(filings), self.page_size)] or [[]]
        columns = {
            "accessionNumber": [one.accession for one in pages[number]],
            "filingDate": [one.filed for one in pages[number]],
            "reportDate": [f"{int(one.filed[:4]) - 1}-12-31" for one in pages[number]],
            "acceptanceDateTime": [f"{one.filed}T21:15:00.000Z" for one in pages[number]],
            "form": [one.form for one in pages[number]],
            "primaryDocument": ["report.htm" for _ in pages[number]],
        }
        older = [
            {"name": f"CIK{cik:010}-submissions-{n:03}.json", "filingFrom": page[-1].filed, "filingTo": page[0].filed}
            for n, page in enumerate(pages[1:], start=1)
        ]
        page = columns if number else self.companies[cik] | {"filings": {"recent": columns, "files": older}}
        return json.dumps(page).encode()

    def _index(self, filings, until, dash):
        header = (
            f"Description:           Made-up index\nLast Data Received:    {date.fromisoformat(until):%B %d, %Y}\n\n"
            f"CIK|Company Name|Form Type|Date Filed|Filename\n{'-' * 80}\n"
        )
        rows = [
            f"{cik}|{self.companies[cik]['name']}|{one.form}|{one.filed.replace('-', dash)}|"
            f"edgar/data/{cik}/{one.accession}.txt\n"
            for one in filings
            for cik in one.ciks
        ]
        return "".join([header, *rows]).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server.mirror
        fault, content = mirror.receive(self.path, self.headers.get("User-Agent", ""))
        if fault == "stall":
            mirror._closing.wait(60)
        if fault in ("stall", "hang-up"):
            return
        status, content = PAGES.get(fault, (200, content))
        with suppress(OSError):
            self.send_response(status)
            if not fault and "gzip" in self.headers.get("Accept-Encoding", ""):
                content = gzip.compress(content, 1)
                self.send_header("Content-Encoding", "gzip")
            if fault != "truncate-quietly":
                self.send_header("Content-Length", str(len(content)))
            if fault in ("403", "429") and mirror.retry_after:
                self.send_header("Retry-After", str(mirror.retry_after))
            self.end_headers()
            while fault == "drip" and not mirror._closing.wait(0.05):
                self.wfile.write(b" ")
            self.wfile.write(content[: len(content) * 9 // 10] if fault and "truncate" in fault else content)

    def log_message(self, *message):
        pass
