"""Gives each paragraph its role and its risk factor."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from riskassets.sections.model import Block, Line, Paragraph
from riskassets.sections.sentences import split_sentences
from riskassets.sections.styled import styled_blocks
from riskassets.sections.summary import mark_summary
from riskassets.sections.unstyled import split_caption, unstyled_blocks
from riskassets.sections.wording import count_risk_sentences, is_stock_phrase, is_title, squeeze

_LONGEST_AVERAGE_FACTOR = 9000  # characters; past it, captions were missed
_PREAMBLE_TITLE = re.compile(
    r"\w{0,40}(?:forwardlooking|cautionary)\w{0,70}|introduction|overview|ingeneral"
    r"|(?:detailed)?riskfactors(?:discussion)?"
)
_ADDRESS_TO_READER = re.compile(
    r"(?i)carefully (?:consider|read|review)|(?:consider|read|review) carefully|following risk|not the only"
    r"|risks? (?:factors |and uncertainties )?(?:described|set forth|discussed) below|high degree of risk"
)
_GOES_ON = re.compile(
    r"In addition|Additionally|Also|Further|Moreover|For |As a result|However|Finally|These|This|Such"
)


def structure(lines: list[Line]) -> list[Paragraph]:
    blocks = styled_blocks(lines)
    if not has_styled_captions(blocks):
        blocks = unstyled_blocks(lines)
    return number_factors(blocks)


def has_styled_captions(blocks: list[Block]) -> bool:
    captions = sum(block.role == "caption" and not _ADDRESS_TO_READER.search(block.text) for block in blocks)
    size = sum(len(block.text) for block in blocks)
    return captions * _LONGEST_AVERAGE_FACTOR > size and (captions > 2 or size < 5000)


def number_factors(blocks: list[Block]) -> list[Paragraph]:
    mark_summary(blocks)
    _mark_preamble(blocks)
    settled = list(_settle_loose_text(blocks))
    if not any(block.role == "caption" for block in settled):
        settled = _force_factors(settled)
    paragraphs, number = [], 0
    for block in settled:
        number += block.role == "caption"
        paragraphs.append(Paragraph(block.role, number if block.role in ("caption", "body") else None, block.text))
    return paragraphs


def _mark_preamble(blocks: list[Block]) -> None:
    """Advice to the reader and notes on forward-looking statements are often set like captions."""
    cautionary = False
    for block, following in pairwise(blocks):
        if block.role == "summary":
            continue
        if is_title(block.text) and _PREAMBLE_TITLE.fullmatch(key := squeeze(block.text)):
            block.role, cautionary = "intro", "forward" in key or "caution" in key
        elif block.role == "heading":
            cautionary = False
        elif block.role == "caption" and not _is_advice(block, following):
            return
        else:
            block.role = "intro" if cautionary else "body"


def _is_advice(caption: Block, following: Block) -> bool:
    leads_on = caption.text[-1] == ":" or following.role != "body"
    return bool(_ADDRESS_TO_READER.search(caption.text)) or (leads_on and is_stock_phrase(caption.text))


def _settle_loose_text(blocks: list[Block]) -> Iterator[Block]:
    """Text that stands under no caption is an introduction or, if it states risks, a factor of its own."""
    runs = [list(run) for _, run in groupby(blocks, key=lambda block: block.role == "body")]
    under_heading = False
    for before, run, after in zip([[], *runs[:-1]], runs, [*runs[1:], []], strict=True):
        above = before[-1] if before else Block("", "intro")
        if run[0].role != "body" or above.role == "caption":
            under_heading = under_heading or any(block.role == "heading" for block in run)
            yield from run
            continue
        first = _first_of_substance(run)
        least = 2 if under_heading else 4
        bullets, role = sum(block.bullet for block in run[first:]), "intro"
        essays = sum(map(_is_essay_bullet, run))
        is_one_factor = essays < 2 and sum(len(block.text) for block in run) < _LONGEST_AVERAGE_FACTOR
        is_list = bullets >= 3 and 2 * bullets > len(run) - first and 3 * essays < bullets
        if is_list and after and not under_heading:
            first, role = len(run), "summary" if bullets >= 8 else "intro"  # a list that announces the risk factors
        elif bullets < 3 and count_risk_sentences((block.text for block in run[first:]), least) < least:
            first = len(run)
        elif above.role == "heading" and is_one_factor and (not after or after[0].role == "heading"):
            above.role = "caption"  # it heads no captions, so it is one
            yield from run
            continue
        for block in run[:first]:
            block.role = role
        yield from run[:first] + _caption_by_first_sentence(run[first:])


def _is_essay_bullet(block: Block) -> bool:
    """A whole risk factor that is set as a bullet."""
    return block.bullet and len(block.text) > 400 and len(split_sentences(block.text)) > 1


def _force_factors(blocks: list[Block]) -> list[Block]:
    """A section that was found has a risk factor, however little it says."""
    start = _first_of_substance(blocks)
    if start == len(blocks):
        start = next((at for at, block in enumerate(blocks) if block.role != "heading"), 0)
    return blocks[:start] + _caption_by_first_sentence(blocks[start:])


def _first_of_substance(blocks: list[Block]) -> int:
    for at, block in enumerate(blocks):
        sentences = split_sentences(block.text)
        if (
            block.role != "heading"
            and not is_title(block.text)
            and 3 * sum(map(is_stock_phrase, sentences)) < len(sentences)
        ):
            return at
    return len(blocks)


def _caption_by_first_sentence(blocks: list[Block]) -> list[Block]:
    """For risk text without captions: each entry of a bare list, or each paragraph on a new subject, is a factor."""
    result: list[Block] = []
    for block in blocks:
        is_new = (
            (blocks[0].bullet or _is_essay_bullet(block))
            if block.bullet
            else len(split_sentences(block.text)) > 1 and not _GOES_ON.match(block.text)
        )
        result += split_caption(block) if is_new or not result else [Block(block.text, "body", block.bullet)]
    return result
