"""Recognises the headings of a 10-K's items, and tells them from cross-references."""

import re

from riskassets.sections.model import Line
from riskassets.sections.wording import is_ended, is_title, squeeze

# These match squeezed text. Filers write a one as "l" or "I" too.
_PART = r"(?:part(?:i{1,3}|1|iv|one))?"
_ITEM = r"items?(?:no)?"
_TITLES = (
    r"\d[a-c]?unresolved|1b(?:sec|staff)|1ccyber|2(?:descriptionof|our)?propert|3legal|4(?:mine|submission|removed)"
    r"|5market|6(?:selected|reserved)|7management|7aquantitative|8(?:consolidated)?financial|9changes|9acontrols"
    r"|10director|11executive|15exhibit"
)
_ITEM_1A = re.compile(
    rf"{_PART}(?:{_ITEM}[1li]a(?:$|\w{{0,25}}?(?:risk|factor)|not|none|na$|omit|reserved|\w{{0,25}}smaller|\d+$)"
    r"|(?:item\w{0,2}|[1li]a)riskfactors)"
)
_COMBINED = re.compile(rf"{_PART}{_ITEM}(?:1(?:and|item)*1a|1a(?:and|item)*(?:1b|2)(?=[a-z]|$))")
_ITEM_1A_WITH_LATER = re.compile(rf"{_PART}{_ITEM}1a(?:and|item)*(?:1b|2)risk")
_TITLED_ITEM = re.compile(rf"{_PART}{_ITEM}(?:{_TITLES})")
_NUMBERED_ITEM = re.compile(rf"{_PART}{_ITEM}(?:[1li][bc](?!us)|[2-9]|1[0-6])(?!\d)")
_CLOSING_TITLE = re.compile(
    r"(?:1b)?unresolved(?:sec)?staffcomments(?:none|notapplicable|\d*)|1ccybersecurity\d*"
    r"|2(?:descriptionof)?propert(?:y|ies)\d*"
    r"|(?:properties|legalproceedings)\d+|partii|signatures?"
    r"|(?:supplement\w+item|item\w?)?(?:information(?:about|regarding|concerning))?(?:our|the)?executiveofficers"
    r"(?:of\w{1,40}|and(?:other|key|directors)\w{0,30}|asof\w{1,20})?"
)
_HEADING_PROPER = re.compile(
    r".{0,40}?r ?i ?s ?k ?f ?a ?c ?t ?o ?r ?s?[ .:–—-]*|.{0,20}?[1li]\W{0,2}a\b[ .:)–—-]*", re.IGNORECASE
)
_PAGES = re.compile(r"(?:pages? )?[\d\W]*|\W*cont(?:inued|\W?d)\W*", re.IGNORECASE)
_CITING_WORDS = re.compile(r"[”\"]|\b(?:of this|below|above|for (?:a|more|further|additional|information))\b")
_LEADS_ON = re.compile(r"(?:\b(?:[Ss]ee|in|under|to|and|of)|[“,(])$")


def opens_item_1a(lines: list[Line], at: int) -> bool:
    line = lines[at]
    key = _key(line)
    if not _ITEM_1A.match(key) or (_COMBINED.match(key) and not _ITEM_1A_WITH_LATER.match(key)):
        return False
    rest = text_after_heading(line.text)
    is_cited = rest[:1].islower() or rest.startswith((",", "”", '"', ")", ";"))
    return not is_cited and stands_alone(lines, at)


def opens_combined_item(line: Line) -> bool:
    """Like "Items 1 and 1A. Business and Risk Factors"."""
    return bool(_COMBINED.match(_key(line)))


def opens_later_item(lines: list[Line], at: int) -> bool:
    """Whether the line opens anything that follows Item 1A in a 10-K."""
    line = lines[at]
    key = _key(line)
    if not key:
        return False
    if _TITLED_ITEM.match(key):
        is_heading = line.lead > 0 or not _CITING_WORDS.search(line.text[:160])
    elif _NUMBERED_ITEM.match(key):
        is_heading = len(line.text) < 100 and (line.lead > 0 or is_title(line.text))
    else:
        is_heading = bool(_CLOSING_TITLE.fullmatch(key)) and is_title(line.text)
    return is_heading and stands_alone(lines, at)


def is_titled_item(line: Line) -> bool:
    return bool(_TITLED_ITEM.match(_key(line)))


def text_after_heading(text: str) -> str:
    """What shares a line with "Item 1A. Risk Factors", unless it is a page number or more of the title."""
    heading = _HEADING_PROPER.match(text)
    rest = text[heading.end() :] if heading else ""
    is_more_title = rest.lower().startswith(("and ", "that ", "relat")) and len(rest) < 80 and not is_ended(rest)
    return "" if is_more_title or _PAGES.fullmatch(rest) else rest


def stands_alone(lines: list[Line], at: int) -> bool:
    """False for a cross-reference that a link or a line break has put on a line of its own."""
    line = lines[at]
    before = lines[at - 1].text if at and not line.gap else "."
    after = lines[at + 1].text if at + 1 < len(lines) else "."
    if _LEADS_ON.search(before[-7:]) and not line.new_page and not (line.marked and line.text.isupper()):
        return False
    if line.style.bold or line.text.isupper():
        return True
    runs_in = len(before) > 30 and before.rpartition(" ")[2].islower() and before[-1].isalpha() and not line.lead
    runs_on = len(after) > 12 and (after[0] in ",;)”" or (after[0] == "." and "risk" not in after[:8].lower()))
    return not (runs_in or runs_on or (after[0].islower() and len(after) > 20 and not lines[at + 1].bullet))


def _key(line: Line) -> str:
    """The squeezed text of a line that may be an item's heading, or else nothing."""
    return squeeze(line.text) if line.text[0] in "IPUSEOL12ipl" and (line.marked or not line.bullet) else ""
