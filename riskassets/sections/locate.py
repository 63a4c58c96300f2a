"""Finds where the risk factors start and end among a document's lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from riskassets.sections import headings
from riskassets.sections.furniture import find_furniture
from riskassets.sections.model import Line
from riskassets.sections.wording import count_risk_sentences, is_group_heading, is_title, squeeze

# These two match squeezed text.
_RISK_TITLE = re.compile(
    r"(?:\d\d?|[a-z])?(?:certain|principal|key|business|company|our|cautionarystatements?(?:and|regarding))?riskfactors"
    r"(?:(?:that|which)(?:may|could)\w+|and(?:uncertainties|cautionary\w+|forwardlooking\w+)|affecting\w+|item1a)?"
    r"|(?:certain|important|additional)?factors(?:that|which)(?:may|could)affect(?:our)?(?:future|results|business)\w*"
)
_OTHER_SECTION = re.compile(
    r"legalproceedings|properties|cybersecurity|minesafetydisclosures?|(?:disclosure)?controlsandprocedures|glossary\w*"
    r"|managements(?:discussion|report|annualreport)\w+|quantitativeandqualitative\w+|selected\w*financialdata"
    r"|marketfor\w*(?:common|registrant)\w+|(?:consolidated)?financialstatements\w*|consolidated(?:balance"
    r"|statement)\w+"
    r"|report(?:of|on)\w+|criticalaccounting\w+|resultsofoperations|liquidityandcapitalresources|availableinformation"
)
_PROSE_WORD = re.compile(r"\b(?:is|are|we|our|may|could|has|have|be)\b", re.IGNORECASE)


class Span(NamedTuple):
    start: int
    end: int
    closed: bool  # by the heading of what follows, and not by the document's end


def item_spans(source: Iterable[Line], lines: list[Line]) -> Iterator[Span]:
    """What stands under each Item 1A heading, those in a table of contents included.

    Reads `source` into `lines` only as far as the caller goes on asking.
    """
    start, may_be_header = None, False
    for at in _read_ahead(source, lines):
        line = lines[at]
        if headings.opens_item_1a(lines, at):
            # Atop a page it may be a running header over the end of Item 1; the real one then follows on that page.
            if start is None or (may_be_header and "riskfactor" in squeeze(line.text)):
                start, may_be_header = (
                    _after(lines, at, headings.text_after_heading(line.text)),
                    _is_atop_page(lines, at),
                )
        elif start is not None:
            if headings.opens_later_item(lines, at):
                yield Span(start, at, True)
                start = None
            may_be_header = may_be_header and not line.new_page
    if start is not None:
        yield Span(start, len(lines), False)


def opening_span(lines: list[Line]) -> Span:
    """The section of a text that starts inside it."""
    return _to_next_item(lines, 0)


def titled_span(lines: list[Line], named: frozenset[str]) -> Span | None:
    """The richest section titled "Risk Factors", or by one of the squeezed titles `named`, wherever it stands."""
    keys = [squeeze(_title(line)) for line in lines]
    starts = [
        at for at, key in enumerate(keys) if (key in named or _RISK_TITLE.fullmatch(key)) and _opens_prose(lines, at)
    ]
    furniture = find_furniture(lines) if starts else set()
    best, most, reached = None, 2, 0
    for start in starts:
        if start >= reached:
            reached = _titled_end(lines, keys, start, furniture)
            risks = count_risk_sentences(line.text for line in lines[start:reached])
            if risks > most:
                best, most = (start, reached), risks
    if best is None:
        return None
    start, end = best
    rest = lines[start].text[len(_title(lines[start])) :].lstrip(" .:–—-")
    return Span(_after(lines, start, rest), end, end < len(lines))


def untitled_span(lines: list[Line]) -> Span | None:
    """From the first "Risks Related to …" heading, or else a heading shared with Item 1, to the next item."""
    for at, line in enumerate(lines):
        if line.text[:11].lower() == "risks relat" and is_group_heading(line.text) and _opens_prose(lines, at):
            return _to_next_item(lines, at)
    for at, line in enumerate(lines):
        if headings.opens_combined_item(line) and _opens_prose(lines, at):
            span = _to_next_item(lines, at + 1)
            risks = count_risk_sentences((line.text for line in lines[span.start : span.end]), 2)
            return span if risks >= 2 else None
    return None


def first_later_item(lines: list[Line]) -> int | None:
    """Where the items after 1A start, past the table of contents."""
    items = (at for at, line in enumerate(lines) if headings.is_titled_item(line) and not line.text[-1].isdigit())
    return next((at for at in items if _opens_prose(lines, at)), None)


def _read_ahead(source: Iterable[Line], lines: list[Line]) -> Iterator[int]:
    """Each line's position, once the line after it has been read too."""
    for line in source:
        lines.append(line)
        if len(lines) > 1:
            yield len(lines) - 2
    if lines:
        yield len(lines) - 1


def _after(lines: list[Line], heading: int, rest: str) -> int:
    """Where the text under a heading starts. Text on the heading's own line takes its place."""
    if not rest:
        return heading + 1
    lines[heading] = Line(rest)
    return heading


def _to_next_item(lines: list[Line], start: int) -> Span:
    end = next((at for at in range(start, len(lines)) if headings.opens_later_item(lines, at)), len(lines))
    return Span(start, end, end < len(lines))


def _is_atop_page(lines: list[Line], at: int) -> bool:
    return any(line.new_page for line in lines[max(0, at - 3) : at + 1])


def _opens_prose(lines: list[Line], at: int) -> bool:
    """False in a table of contents."""
    return headings.stands_alone(lines, at) and any(
        len(line.text) > 45 and not line.row and not line.text[-1].isdigit() and _PROSE_WORD.search(line.text)
        for line in lines[at : at + 5]
    )


def _title(line: Line) -> str:
    """The line if it is short, or its run-in title."""
    if 0 < line.lead < min(len(line.text), 100):
        return line.text[: line.lead]
    return line.text if len(line.text) < 100 else ""


def _rank(line: Line) -> tuple[float, bool, bool]:
    return line.style.size, line.style.bold, _title(line).isupper()


def _belongs_to_risk_factors(lines: list[Line], at: int, key: str) -> bool:
    """A heading that names risks or stands over a caption, or a caption."""
    following = lines[min(at + 1, len(lines) - 1)]
    names_risks = "risk" in key and not re.search("riskmanagement|managing\\w*risk", key)
    over_caption = following.lead > 40 and not is_title(following.text[: following.lead])
    return names_risks or over_caption or (lines[at].marked and lines[at].text[-1] in ".:" and len(key) > 25)


def _titled_end(lines: list[Line], keys: list[str], start: int, furniture: set[int]) -> int:
    """A titled section ends at an item, or at the next title that is as prominent as its own."""
    title = lines[start]
    has_own_look = False  # known once a heading or caption inside the section is set otherwise than its title
    for at in range(start + 1, len(lines)):
        line, key = lines[at], keys[at]
        if headings.opens_later_item(lines, at):
            return at
        if at in furniture or line.bullet:
            continue
        same_look = line.style == title.style and _rank(line) == _rank(title)
        if key and _rank(line) >= _rank(title) and is_title(_title(line)):
            is_larger = line.style.size > title.style.size > 0 and (line.lead or not line.row)
            is_peer = same_look and has_own_look and title.lead and line.marked == title.marked
            is_peer = is_peer and not _belongs_to_risk_factors(lines, at, key)
            if is_larger or is_peer or (_OTHER_SECTION.fullmatch(key) and headings.stands_alone(lines, at)):
                return at
        has_own_look = has_own_look or (line.lead > 0 and not same_look)
    return len(lines)
