"""From a document's bytes to its Item 1A."""

import re

from riskassets.sections.html import html_lines
from riskassets.sections.locate import locate, size
from riskassets.sections.model import Section, UnreadableError
from riskassets.sections.pages import mend
from riskassets.sections.structure import structure
from riskassets.sections.text import text_lines

EXTRACTOR_VERSION = "1"
MAX_DOCUMENT_BYTES = 1_000_000_000


def extract_section(document: bytes, content: str | None = None) -> Section:
    """Reads Item 1A. `content` is "filing", "item_1a", or None to tell from the document. Never raises."""
    try:
        return _read(document, content)
    except UnreadableError as error:
        return Section("failed", str(error))
    except Exception as error:
        return Section("failed", f"the reader broke on this document: {error!r}")


def _read(document: bytes, content: str | None) -> Section:
    if not document.strip():
        raise UnreadableError("the file is empty")
    if re.search(rb"(?i)<(?:html|div|p|body)[\s>]", document[:100_000]):
        lines = locate(html_lines(document))
    else:
        lines = text_lines(document.decode("utf-8", "replace"))
        if content != "item_1a":
            lines = locate([lines]) or (None if content else lines)
    if lines is None:
        raise UnreadableError("no Item 1A was found")
    lines = mend(lines)
    if size(lines) < 1000:
        text = " ".join(line.text for line in lines)
        return Section("by_reference" if "reference" in text else "not_required", text[:200])
    return Section("found", None, structure(lines))
