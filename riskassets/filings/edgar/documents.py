"""Downloading one filing: the smallest file that holds its Item 1A, whole, and never an error page."""

import re
from contextlib import suppress
from typing import IO

from riskassets.filings.copies import TooLargeError, keepable
from riskassets.filings.edgar.client import BadAnswerError, BrokenError, Client, MissingError
from riskassets.filings.edgar.downloader import submission_url
from riskassets.filings.edgar.pages import Report
from riskassets.filings.submission import is_submission, is_whole
from riskassets.sections import extract_section

_ERROR_TITLE = re.compile(rb"(?i)<title>\s*(?:SEC\.gov\b|[^<]*\b(?:unavailable|not found|denied|error)\b)")
_FILING_WORDS = re.compile(rb"(?i)10\W{0,8}K\b|annual\s+report|risk\s+factors|\bitem\W{1,8}\d|%PDF")
_LARGEST_ERROR_PAGE = 100_000


def download(client: Client, report: Report) -> tuple[str, bytes]:
    """The address and the document. Raises MissingError when EDGAR has it in neither form."""
    whole = submission_url(report.details)
    if report.primary_url is None:
        return whole, client.get(whole, _read_submission)
    try:
        document = client.get(report.primary_url, _read_primary)
    except (MissingError, BrokenError) as error:
        try:
            return whole, client.get(whole, _read_submission)
        except MissingError:
            raise error from None
    if extract_section(document, "filing").status == "by_reference":
        with suppress(MissingError, TooLargeError):
            return whole, client.get(whole, _read_submission)
    return report.primary_url, document


def _read_primary(body: IO[bytes]) -> bytes:
    document = keepable(body)
    if len(document) < _LARGEST_ERROR_PAGE and (_ERROR_TITLE.search(document) or not _FILING_WORDS.search(document)):
        raise BadAnswerError("the answer is an error page, not a filing")
    # A connection that is closed early can look like a finished answer.
    if re.search(rb"(?i)<html\b", document[:5000]) and not re.search(rb"(?i)</(?:html|body|text)>", document[-5000:]):
        raise BadAnswerError("the document was cut off")
    return document


def _read_submission(body: IO[bytes]) -> bytes:
    if not is_submission(body.read(2000)):
        raise BadAnswerError("the answer is an error page, not a filing")
    if not is_whole(body):
        raise BadAnswerError("the document was cut off")
    return keepable(body)
