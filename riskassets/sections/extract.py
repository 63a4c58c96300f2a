"""From a document's bytes to its Item 1A, or to the reason why there is none."""

import re

from riskassets.sections import locate
from riskassets.sections.model import Line, Section, UnreadableError
from riskassets.sections.paragraphs import whole_paragraphs
from riskassets.sections.statements import Statement, read_statement
from riskassets.sections.structure import structure
from riskassets.sections.submission import Part, open_parts, refuse_error_page
from riskassets.sections.wording import count_risk_sentences, squeeze

EXTRACTOR_VERSION = "3"

_BRIEF = 1500  # characters; a shorter Item 1A may only introduce risk factors that stand elsewhere
_CUT_OFF = "the document is cut off before Item 1A ends"
_COVER = re.compile(rb"(?im)^[ \t]*(?:form +10-?K(?:/A|T)?|[\w. ]{0,14}securities and exchange commission)[ \t\r]*$")
_OMITTED_ITEMS = re.compile(r"(?i)\bitems\b.{0,80}\bomitted|\bomitted.{0,80}\bitems\b|instruction J\b")
_HARM = re.compile(r"adversely|adverse (?:effect|impact)|\bharm")


def extract_section(document: bytes, content: str | None = None) -> Section:
    """Reads Item 1A. `content` is "filing", "item_1a", or None to tell from the document. Never raises."""
    try:
        main, exhibits = open_parts(document)
        is_filing = main.closed is not None or _COVER.search(document[:5000])
        if content == "item_1a" or not (content or is_filing):
            return _read_bare_section(main, declared=content is not None)
        return _read_filing(main, exhibits)
    except UnreadableError as error:
        return Section("failed", str(error))
    except Exception as error:  # one strange filing must not stop the others
        return Section("failed", f"the reader broke on this document: {error!r}")


def _read_filing(main: Part, exhibits: list[Part]) -> Section:
    lines: list[Line] = []
    said: Statement | None = None
    for span in locate.item_spans(main.lines(), lines):
        if not (span.closed or main.closed):
            raise UnreadableError(_CUT_OFF)
        statement = read_statement(whole_paragraphs(lines, span.start, span.end))
        if statement.kind == "risks" and len(statement.text) > _BRIEF:
            return _found(statement.paragraphs)
        if statement.kind == "empty" and any(
            _OMITTED_ITEMS.search(line.text) for line in lines[max(0, span.start - 8) : span.start]
        ):
            statement = statement._replace(kind="not_required", text="Item 1A is among the omitted items")
        if said is None or statement.kind != "empty":
            said = statement

    kind = said.kind if said else "empty"
    span_elsewhere = locate.titled_span(lines, said.named_titles() if said else frozenset())
    if span_elsewhere := span_elsewhere or (
        locate.untitled_span(lines) if kind in ("empty", "points_within") else None
    ):
        return _found_in(main, lines, span_elsewhere)
    if said is None or kind == "empty":
        return _without_item(main, lines)
    if kind == "points_outside":
        return _follow(said, exhibits)
    if kind == "points_within":
        raise UnreadableError(_CUT_OFF if main.closed is False else "Item 1A points to a part that was not found")
    return Section(kind, said.text[:300]) if kind == "not_required" else _found(said.paragraphs)


def _read_bare_section(part: Part, declared: bool) -> Section:
    """A text that is Item 1A alone, though it may have been cut out a little early or late."""
    lines: list[Line] = []
    spans = list(locate.item_spans(part.lines(), lines))
    longest = max(spans, key=lambda span: span.end - span.start, default=None)
    span = locate.opening_span(lines)
    if longest and not _reads_like_risks(lines[: max(0, longest.start - 1)]):
        span = longest  # after risk text, the heading would be a running header or a cross-reference
    statement = read_statement(whole_paragraphs(lines, span.start, span.end))
    if statement.kind != "risks":
        refuse_error_page(part)
    if statement.kind == "risks" or (statement.kind == "prose" and declared):
        return _found(statement.paragraphs)
    if statement.kind in ("prose", "empty"):
        raise UnreadableError("the text states no risks, and does not say that none are required")
    return Section("not_required" if statement.kind == "not_required" else "by_reference", statement.text[:300])


def _reads_like_risks(lines: list[Line]) -> bool:
    text = " ".join(line.text for line in lines)
    return "risk" in text[:200].lower() or len(_HARM.findall(text)) + text.count("risk") > len(text) / 1500


def _without_item(main: Part, lines: list[Line]) -> Section:
    """Only a whole 10-K that shows no sign of risk factors is taken to omit them."""
    refuse_error_page(main)
    later = locate.first_later_item(lines)
    if main.closed is False:
        raise UnreadableError(_CUT_OFF)
    if later is None and not any(squeeze(line.text).startswith(("form10ka", "amendmentno")) for line in lines[:40]):
        raise UnreadableError("no Item 1A was found, nor any later item of a 10-K")
    if sum(len(_HARM.findall(line.text)) for line in lines[:later]) > 25:
        raise UnreadableError("the filing discusses risks, but no Item 1A was found")
    return Section("not_required", "the filing omits Item 1A")


def _follow(pointer: Statement, exhibits: list[Part]) -> Section:
    """Reads the section from the exhibit that Item 1A points to."""
    numbers = pointer.named_exhibits()
    wanted = [part for part in exhibits if part.exhibit_number() in numbers]
    for part in wanted:
        lines = list(part.lines())
        span = locate.titled_span(lines, pointer.named_titles()) or locate.untitled_span(lines)
        if not span and part.exhibit_number() != "13" and count_risk_sentences(line.text for line in lines) >= 5:
            span = locate.opening_span(lines)  # an exhibit of nothing but risk factors
        if span:
            return _found_in(part, lines, span, f"read from {part.type}")
    if wanted:
        raise UnreadableError(f"Item 1A points to {wanted[0].type}, where no risk factors were found")
    return Section("by_reference", pointer.text[:300])


def _found_in(part: Part, lines: list[Line], span: locate.Span, detail: str | None = None) -> Section:
    if not (span.closed or part.closed):
        raise UnreadableError(_CUT_OFF)
    return _found(whole_paragraphs(lines, span.start, span.end), detail)


def _found(paragraphs: list[Line], detail: str | None = None) -> Section:
    return Section("found", detail, structure(paragraphs))
