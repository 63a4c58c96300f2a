"""Makes paragraphs whole: those broken by a page, by hard wrapping, or at a change of font."""

import re
from dataclasses import replace
from itertools import pairwise

from riskassets.sections.furniture import find_furniture
from riskassets.sections.model import Line
from riskassets.sections.sentences import split_sentences
from riskassets.sections.wording import ENUMERATOR, is_ended, is_group_heading, is_title, squeeze

_CLOSERS = ".,;:)]”’%®™"
_DANGLING = re.compile(
    r"(?:(?:^| )(?:a|an|the|and|or|of|to|in|on|at|by|for|from|with|as|that|our|its|their|such|this|see|under"
    r"|including|includes|is|are|be|may|could|See|The|Our|In)|[,(“$/&]|\w-)$"
)
_LIST_ITEM_END = re.compile(r"(?::|;|; and|; or|; and/or)$")
_LOWER_CASE_WORD = re.compile(r"[(“\"]?[a-z]+(?![A-Za-z])")
_LONGEST_JOINED = 50_000  # keeps joining linear on text that never ends a sentence


def whole_paragraphs(lines: list[Line], start: int, end: int) -> list[Line]:
    """The paragraphs of lines[start:end], without page furniture."""
    kept = _without_furniture(lines, start, end)
    if kept and squeeze(kept[0].text) == "riskfactors":  # the second half of the item's heading
        del kept[0]
    width = _wrap_width(kept)
    double_spaced = sum(line.gap for line in kept) > 0.8 * len(kept)
    paragraphs = [replace(line) for line in kept[:1]]
    for previous, line in pairwise(kept):
        last = paragraphs[-1]
        if width:
            after_gap = line.gap and not double_spaced and not line.new_page
            joined = not after_gap and _wraps(last, previous.text, line, width)
        elif line.text[:2] in (". ", ": ") and last.text == previous.text and len(split_sentences(last.text)) == 1:
            last.text += line.text[0]  # perhaps a run-in caption, so it stays apart
            line, joined = replace(line, text=line.text[2:]), False
        else:
            joined = not line.bullet and _continues(last, line)
        if joined and len(last.text) < _LONGEST_JOINED:
            last.extend(line, _space_between(last.text, line.text))
        else:
            paragraphs.append(replace(line))
    return [line for line in paragraphs if any(map(str.isalnum, line.text))]


def _without_furniture(lines: list[Line], start: int, end: int) -> list[Line]:
    # The pages around a short section show what recurs on every page.
    first = max(0, start - 200) if end - start < 200 and end > start else start
    furniture = {first + at for at in find_furniture(lines[first : end + 20])}
    return [
        replace(lines[at], new_page=True) if at - 1 in furniture else lines[at]
        for at in range(start, end)
        if at not in furniture
    ]


def _space_between(before: str, after: str) -> str:
    hyphenated = before[-1] == "-" and before[-2:-1].isalnum() and not after.startswith(("and ", "or "))
    return "" if after[0] in _CLOSERS or before[-1] in "(“$" or hyphenated else " "


def _wrap_width(lines: list[Line]) -> int:
    """The width of hard-wrapped text, or 0."""
    lengths = sorted(len(line.text) for line in lines)
    if len(lines) < 3 or lengths[len(lines) * 97 // 100] > 220:
        return 0
    broken = sum(
        after.text[0].islower() and not after.bullet and line.text[-1] != ";" for line, after in pairwise(lines)
    )
    return lengths[len(lines) * 9 // 10] if broken > 0.15 * len(lines) else 0


def _wraps(last: Line, previous: str, line: Line, width: int) -> bool:
    """In hard-wrapped text a paragraph ends where the next word would have fitted on the line."""
    if line.bullet:
        return False
    if _continues(last, line):
        return True
    if last.marked != bool(line.lead) or (ENUMERATOR.match(line.text) and not previous[-1].isalnum()):
        return False
    if is_group_heading(previous) and last.text == previous and " " in previous:
        return False
    if width < 40:  # a word or two a line: only sentences can be told apart
        return len(split_sentences(f"{last.text[-30:]} {line.text}")) == 1
    room = width - len(previous) - len(line.text.partition(" ")[0])
    if is_ended(previous) or previous[-1] in ":;":
        return room < 0.08 * width and not line.new_page and not is_group_heading(line.text)
    return room < 0.25 * width


def _continues(last: Line, line: Line) -> bool:
    before, after = last.text, line.text
    tail = before[-14:]
    if after[0] in _CLOSERS or (len(before) < 6 and ENUMERATOR.fullmatch(before + " ")):
        return True
    mid_paragraph = line.new_page and len(before) > 250 and not last.bullet
    if _LIST_ITEM_END.search(tail):
        return mid_paragraph and tail[-1] != ":" and (after[0].islower() or after[0] == "(")
    if ENUMERATOR.match(after):
        return mid_paragraph and not is_ended(tail) and not line.lead
    if _LOWER_CASE_WORD.match(after):
        return True
    if last.marked != bool(line.lead) and (last.marked or line.marked):
        return False
    if is_ended(tail):
        return line.new_page and tail.endswith(" U.S.") and len(split_sentences(f"{tail} {after[:20]}")) == 1
    if _DANGLING.search(tail):
        return True
    if last.row or line.row or is_group_heading(after):
        return False
    if last.marked:
        return line.new_page and line.style == last.style and len(before) > 80 and not is_title(before)
    # With no other sign, a paragraph that has already run to some length is not a title or a caption.
    if line.new_page and not last.bullet and len(before) > (60 if last.style.size else 250):
        return not is_title(before)
    return len(before) > 100 and tail[-1] != ")" and len(split_sentences(before[-600:])) > 1
