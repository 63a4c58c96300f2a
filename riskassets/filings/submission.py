"""Full submissions: EDGAR's header, then the 10-K and each exhibit between <DOCUMENT> tags."""

import mmap
import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import IO

from riskassets.filings.details import EDGAR_ZONE, Details, find_accession, parse_cik, plain_form

_START = re.compile(rb"<SEC-(?:DOCUMENT|HEADER)>|^ACCESSION NUMBER:", re.MULTILINE)
_OPEN, _CLOSE = b"<DOCUMENT>", b"</DOCUMENT>"


def is_submission(start: bytes) -> bool:
    return _START.search(start[:2000]) is not None


def is_whole(submission: IO[bytes]) -> bool:
    submission.seek(max(submission.seek(0, os.SEEK_END) - 300, 0))
    ending = submission.read()
    return b"</SEC-DOCUMENT>" in ending or ending.rstrip().endswith(_CLOSE)


def trim(submission: bytes | mmap.mmap) -> bytes:
    """The header, the 10-K and Exhibit 13. The rest is nine tenths of the bytes, and never holds Item 1A."""
    start = submission.find(_OPEN)
    if start < 0:
        return submission[:]
    kept = [submission[:start]]
    while start >= 0:
        end = submission.find(_CLOSE, start)
        wanted = len(kept) == 1 or re.search(rb"<TYPE>\s*EX-13(?!\d)", submission[start : start + 40])
        if end < 0:  # cut off, and it has to stay recognisably so
            return b"".join([*kept, submission[start:] if wanted else b""])
        if wanted:
            kept.append(submission[start : end + len(_CLOSE)] + b"\n")
        start = submission.find(_OPEN, end)
    return b"".join([*kept, b"</SEC-DOCUMENT>\n"])


def read_header(submission: bytes) -> list[Details]:
    """Details for each registrant that the header names."""
    header = submission[:1_000_000].partition(_OPEN)[0].decode("latin-1")
    filed, period = (_moment(header, name, "%Y%m%d") for name in ("FILED AS OF DATE:", "CONFORMED PERIOD OF REPORT:"))
    filing = Details(
        accession=find_accession(_field(header, "ACCESSION NUMBER:")),
        form=plain_form(_field(header, "CONFORMED SUBMISSION TYPE:")) or None,
        filing_date=filed.date() if filed else None,
        period_end=period.date() if period else None,
        accepted_at=_moment(header, "<ACCEPTANCE-DATETIME>", "%Y%m%d%H%M%S"),
        content="filing",
    )
    registrants = {}
    for filer in header.split("COMPANY DATA:")[1:] or [header]:
        cik = parse_cik(_field(filer, "CENTRAL INDEX KEY:"))
        sic = re.search(r"\[(\d{3,4})\]", _field(filer, "STANDARD INDUSTRIAL CLASSIFICATION:"))
        name = _field(filer, "COMPANY CONFORMED NAME:")
        registrants[cik] = replace(filing, cik=cik, company=name or None, sic=int(sic[1]) or None if sic else None)
    return list(registrants.values())


def _field(header: str, name: str) -> str:
    found = re.search(rf"{name}([^\r\n]*)", header)
    return found[1].strip() if found else ""


def _moment(header: str, name: str, spelling: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(_field(header, name), spelling).replace(tzinfo=EDGAR_ZONE)
    return None
