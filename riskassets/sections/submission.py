"""Opens a file: refuses what is no filing, and takes a full submission apart."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from riskassets.sections.html import html_lines
from riskassets.sections.model import Line, UnreadableError
from riskassets.sections.text import text_lines

MAX_DOCUMENT_BYTES = 1_000_000_000
MAX_PART_BYTES = 150_000_000

_HTML = re.compile(rb"<(?:html|body|div|p|font|br|td|h[1-6])[\s>/]", re.IGNORECASE)
_TYPE = re.compile(rb"\s*<TYPE>\s*([^\s<]+)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_ERROR_PAGE = re.compile(
    rb"undeclared automated tool|request rate threshold|access denied|nosuchkey|too many requests|file unavailable"
    rb"|(?:page|file|404) not found|403 forbidden|bad gateway|service unavailable|internal server error"
    rb"|gateway time-?out",
    re.IGNORECASE,
)


class Part(NamedTuple):
    """One document of a submission, or a whole file that is not a submission."""

    type: str
    data: memoryview
    closed: bool | None  # whether its closing tag is there; None for bare text, which has none

    def is_html(self) -> bool:
        return bool(_HTML.search(self.data[:50_000]))

    def exhibit_number(self) -> str:
        """13 for EX-13.1."""
        return re.split(r"\D", self.type.removeprefix("EX-"))[0]

    def lines(self) -> Iterator[Line]:
        if len(self.data) > MAX_PART_BYTES:
            raise UnreadableError(f"the document is larger than the limit of {MAX_PART_BYTES // 10**6} MB")
        head = bytes(self.data[:4096])
        if head.lstrip().startswith((b"%PDF", b"<PDF>")):
            raise UnreadableError("it is a PDF; only HTML and text can be read")
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise UnreadableError("it is saved as UTF-16; save it as UTF-8")
        if len(_CONTROL.findall(head)) > 0.02 * len(head):
            raise UnreadableError("it is a binary file, not HTML or text")
        return html_lines(bytes(self.data)) if self.is_html() else text_lines(str(self.data, "utf-8", "replace"))


def open_parts(document: bytes) -> tuple[Part, list[Part]]:
    """The main document and its exhibits."""
    if len(document) > MAX_DOCUMENT_BYTES:
        raise UnreadableError(f"the file is larger than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB")
    if not document or document.isspace():
        raise UnreadableError("the file is empty")
    parts = list(_parts(document))
    if not parts:
        whole = Part("", memoryview(document), None)
        if whole.is_html():
            whole = whole._replace(closed=bool(re.search(rb"(?i)</(?:html|body)>", document[-20_000:])))
        return whole, []
    main = next((part for part in parts if part.type.startswith("10-K")), parts[0])
    return main, [part for part in parts if part.type.startswith("EX-")]


def refuse_error_page(part: Part) -> None:
    if len(part.data) < 100_000 and (message := _ERROR_PAGE.search(part.data)):
        raise UnreadableError(f"it is an error page ({bytes(message[0]).decode()}), not a filing")


def _parts(document: bytes) -> Iterator[Part]:
    # The header of a filing for many registrants is long; anything else opens with the first document.
    reach = (
        len(document)
        if re.search(rb"<SEC-(?:DOCUMENT|HEADER)>|<SUBMISSION>|ACCESSION NUMBER:", document[:2000])
        else 2000
    )
    at = document.find(b"<DOCUMENT>", 0, reach)
    while at >= 0 and (text := document.find(b"<TEXT>", at)) >= 0:
        kind = _TYPE.match(document, at + len(b"<DOCUMENT>"))
        end = document.find(b"</TEXT>", text)
        data = memoryview(document)[text + len(b"<TEXT>") : end if end >= 0 else None]
        yield Part(kind[1].decode("ascii", "replace").upper() if kind else "", data, end >= 0)
        at = document.find(b"<DOCUMENT>", end) if end >= 0 else -1
