"""Finds page numbers and running headers and footers."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise
from statistics import median

from riskassets.sections.model import Line
from riskassets.sections.wording import is_ended, is_group_heading

_LONGEST = 170
_REACH = 5  # how many lines from a page's edge furniture may stand
_PAGE_NUMBER = re.compile(
    r"[-–—|(\[ ]{0,4}(?:page )?(?:[A-Z]{1,3} ?- ?)?\d{1,3}(?: of \d{1,3})?[-–—|)\] ]{0,4}|page [ivx]+", re.I
)
_NAVIGATION = re.compile(
    r"(?:[\W\d_]|(?:(?:back|return|go) to )?(?:the )?(?:tab ?le ?of ?c ?o ?n ?t ?e ?n ?t ?s?|contents|index|top)"
    r"(?: to (?:consolidated )?(?:financial statements|form 10-k|md&a))?|financial statements|parts? i(?: and ii)?\b"
    r"|items? 1\.?a?\b(?:\W{1,4}risk factors)?)++",
    re.IGNORECASE,
)
_CONTINUED = re.compile(r"(?:^|[(\[,–—-] ?)(?:continued|cont['’]?d\.?)[)\]]?$", re.IGNORECASE)
_REPORT_FOOTER = re.compile(r"(?=.*(?:10-K|Annual Report|ANNUAL REPORT))(?:\d{1,3} .*|.*(?:[ |-]\d{1,3}))$")
_LAST_NUMBER = re.compile(r"\b(\d{1,3})$")
_DIGITS = re.compile(r"[\d\W]+")


def find_furniture(lines: list[Line]) -> set[int]:
    """The positions of the lines that belong to the page and not to the text."""
    short = {at: line.text for at, line in enumerate(lines) if len(line.text) <= _LONGEST}
    found = {at for at, text in short.items() if _is_always_furniture(text) and not _is_inside_sentence(lines, at)}
    edges = _near_edges(lines, short, found)
    repeats = defaultdict(list)
    for at, text in short.items():
        if at not in found and not lines[at].bullet and not _is_prose(text):
            repeats[_DIGITS.sub("", text), lines[at].style].append(at)
    offsets = list(accumulate(len(line.text) for line in lines))
    for places in repeats.values():
        if len(places) < 2:
            continue
        on_edge = [at for at in places if at in edges]
        numbered = len({short[at] for at in on_edge}) > 1
        if len(on_edge) >= (2 if numbered or len(offsets) < 60 else 3) and 2 * len(on_edge) >= len(places):
            running = places if numbered else on_edge
        elif _count_pages([short[at] for at in places]) or _are_a_page_apart([offsets[at] for at in places]):
            running = places
        else:
            continue
        # A heading that is repeated atop the pages under it is a heading the first time.
        found.update(at for at in running if at != places[0] or not is_group_heading(short[at]))
    # Small capitals leave a header's initials on lines of their own.
    return found | {at for at, text in short.items() if len(text) == 1 and text.isupper() and {at - 1, at + 1} & found}


def _is_always_furniture(text: str) -> bool:
    if not any(map(str.isalnum, text)):
        return len(text) > 3 or text[0] not in '.,;:()“”’"®™%$'
    return bool(
        _PAGE_NUMBER.fullmatch(text)
        or (_NAVIGATION.fullmatch(text) and text[0].isalnum() and re.search("(?i)tent|index|top|part|item|tab", text))
        or _CONTINUED.search(text)
        or (len(text) < 90 and _REPORT_FOOTER.match(text) and not _is_prose(text))
    )


def _is_inside_sentence(lines: list[Line], at: int) -> bool:
    """Text taken from HTML gives a link or a tagged number a line of its own."""
    return (at > 0 and lines[at - 1].text[-1] in "$“(") or (at + 1 < len(lines) and lines[at + 1].text[0] in "%,.)”")


def _is_prose(text: str) -> bool:
    lower_case_words = sum(word.islower() and len(word) > 3 for word in text.split())
    if text[0].islower() and ".com" not in text:
        return True
    return text[-1] in ":;," or lower_case_words > (0 if is_ended(text) else 3)


def _near_edges(lines: list[Line], short: dict[int, str], furniture: set[int]) -> set[int]:
    near = set()
    for edge in furniture.union(at for at, line in enumerate(lines) if line.new_page):
        for side in (range(edge, edge + _REACH), range(edge - 1, edge - 1 - _REACH, -1)):
            for at in side:
                if at not in short:
                    break
                near.add(at)
    return near


def _count_pages(texts: list[str]) -> bool:
    """Like "Acme Corp | 35", "Acme Corp | 36", and unlike "Note 5" or "Risk 1"."""
    numbers = [int(number[1]) for text in texts if len(text) > 12 and (number := _LAST_NUMBER.search(text))]
    return len(numbers) >= 3 and numbers[0] > 2 and all(0 < after - before < 5 for before, after in pairwise(numbers))


def _are_a_page_apart(offsets: list[int]) -> bool:
    """For text that has lost its page breaks and numbers."""
    gaps = [after - before for before, after in pairwise(offsets)]
    page = median(gaps)
    return len(gaps) >= 3 and 1500 < page < 12_000 and sum(0.6 < gap / page < 1.4 for gap in gaps) > 0.75 * len(gaps)
