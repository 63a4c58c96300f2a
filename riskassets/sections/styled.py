"""Tells headings and captions by how they are set: bold, italic, underlined, coloured or larger."""

from collections import Counter
from typing import NamedTuple

from riskassets.sections.model import Block, Line, Style
from riskassets.sections.sentences import split_sentences
from riskassets.sections.wording import is_ended, is_group_heading, is_title

_LONGEST_CAPTION = 1500


class _Look(NamedTuple):
    style: Style
    capitals: bool
    run_in: bool


def styled_blocks(lines: list[Line]) -> list[Block]:
    body = _body_style(lines)
    parts = [part for line in lines for part in _split(line, body)]
    blocks, looks = [block for block, _ in parts], [look for _, look in parts]
    next_looks = [*looks[1:], None]

    # How each look is mostly used settles the lines that could be either a heading or a caption.
    over_text, over_marked, sentences = (Counter[_Look]() for _ in range(3))
    for block, look, following in zip(blocks, looks, next_looks, strict=True):
        if look and not block.bullet:
            (over_marked if following or is_group_heading(block.text) else over_text)[look] += 1
            sentences[look] += not is_title(block.text) and not following
    usual = [look for look, count in sentences.items() if count >= 5]
    main = max(usual, key=lambda look: (sentences[look] >= 8 and not look.run_in, sentences[look]), default=None)

    for block, look, following in zip(blocks, looks, next_looks, strict=True):
        if look:
            block.role = _role(block, look, following, main, mostly_heading=over_marked[look] > over_text[look])
    return _rejoin(blocks, looks)


def _role(block: Block, look: _Look, following: _Look | None, main: _Look | None, mostly_heading: bool) -> str:
    """The role of marked text. `main` is the look of most captions, where they are sentences."""
    text = block.text
    if block.bullet and main:
        return "body"
    names_group = main is not None and look != main and is_group_heading(text)
    if look.run_in:
        if names_group and mostly_heading:
            return "heading"
        return "body" if main and not main.run_in and look.style != main.style else "caption"
    if is_title(text):
        return "heading" if following or names_group or (mostly_heading and look != main) else "caption"
    return "heading" if following and following != look and not is_ended(text) and len(text) < 200 else "caption"


def _body_style(lines: list[Line]) -> Style:
    sizes: Counter[Style] = Counter()
    for line in lines:
        sizes[line.style if line.marked or not line.lead else Style(line.style.size)] += len(line.text)
    body = sizes.most_common(1)[0][0]
    unmarked = sum(size for style, size in sizes.items() if not style.marked)
    return Style(body.size) if body.marked and unmarked > 0.2 * sizes.total() else body  # long captions, short text


def _split(line: Line, body: Style) -> list[tuple[Block, _Look | None]]:
    """A line as one block, or as a run-in lead and the rest. Text that is set like the body has no look."""
    text, style, lead = line.text, line.style, line.lead
    if style == body or (line.row and sum(map(str.isdigit, text)) > 3):
        lead = 0
    elif not lead and style.size >= body.size + 1 > 1 and len(text) < 300:
        lead = len(text)
    if 0 < lead < len(text):
        lead = _end_of_lead(text, lead)
    if not lead or lead > _LONGEST_CAPTION:
        return [(Block(text, bullet=line.bullet), None)]
    head, rest = text[:lead].strip(), text[lead:].strip()
    marked = (Block(head, bullet=line.bullet), _Look(style, head.isupper(), bool(rest)))
    return [marked, (Block(rest), None)] if rest else [marked]


def _end_of_lead(text: str, lead: int) -> int:
    """Where a run-in caption ends; 0 if the marked words only open a sentence."""
    head, rest = text[:lead], text[lead:].lstrip()
    if rest[0] in ".:–—" or rest[:2] == "- ":
        return len(text) - len(rest) + 1
    if is_ended(head) or head[-1] in ":–—-":
        return lead
    end = 0
    for sentence in split_sentences(text):
        start, end = end, end + len(sentence) + 1
        if end > lead:
            break
    if lead - start > 0.7 * (end - start):
        return end - 1
    if start:
        return start - 1
    return lead if rest[0].isupper() and text[lead] == " " and head.count(" ") >= 2 else 0


def _rejoin(blocks: list[Block], looks: list[_Look | None]) -> list[Block]:
    """Puts back together a run-in lead that is no caption, and a caption that is set as two paragraphs."""
    joined: list[Block] = []
    for at, block in enumerate(blocks):
        before = looks[at - 1] if at else None
        last = joined[-1] if joined else block
        if before and (
            (before.run_in and last.role == "body")
            or (
                last.role == block.role == "caption"
                and before == looks[at]
                and not block.bullet
                and not is_ended(last.text)
            )
        ):
            last.text += " " + block.text
        else:
            joined.append(block)
    return joined
