"""Finds a summary of risk factors, which repeats the captions and would double every count."""

import re

from riskassets.sections.model import Block
from riskassets.sections.sentences import split_sentences
from riskassets.sections.wording import is_ended, is_stock_phrase, is_title, squeeze

_TITLE = re.compile(
    r"(?:[a-z]|\d)?summary|\w{0,30}(?:summary|overview|index)of\w{0,40}risk\w*|\w{0,30}risks?(?:factors?)?(?:summary"
    r"|highlights)\w{0,12}|summary\w{0,12}risk\w*"
)
_MAIN_TITLE = re.compile(r"(?:detailed|discussionof|detaileddiscussionof)?(?:our)?riskfactors(?:discussion)?")
_LEAD_IN = re.compile(
    r"(?i)\bsummary of (?:\w+ ){0,5}(?:risk|factors)|\bsummarized below|risk factors? summary|following summar(?:y"
    r"|izes)"
)
_LONGEST = 30_000  # characters; the rule allows two pages


def mark_summary(blocks: list[Block]) -> None:
    repeated = _repeated_later(blocks)
    start = next((at for at in range(len(blocks)) if _opens_summary(blocks, at, repeated)), None)
    if start is None:
        return
    first_factor = next((at for at in range(start + 1, len(blocks)) if _opens_factor(blocks, at, repeated)), None)
    if first_factor is not None:
        # A title over the risk factors proper marks the end best.
        titles = (at for at in range(start + 3, min(first_factor + 25, len(blocks))) if _is_main_title(blocks[at].text))
        end = next(titles, None) or _with_headings(blocks, start, first_factor, repeated)
    elif any(block.role == "caption" for block in blocks[:start]):
        end = len(blocks)
    else:
        return  # the summary is all there is, so it stands for the risk factors
    summary = blocks[start:end]
    if sum(len(block.text) for block in summary) < _LONGEST:
        for block in summary:
            block.role = "summary"


def _is_main_title(text: str) -> bool:
    return len(text) < 50 and not is_ended(text) and bool(_MAIN_TITLE.fullmatch(squeeze(text)))


def _repeated_later(blocks: list[Block]) -> set[int]:
    """The blocks that a later caption or heading opens like."""
    keys = [squeeze(block.text[:90])[:60] for block in blocks]
    last = {key: at for at, key in enumerate(keys) if len(key) > {"caption": 25, "heading": 8}.get(blocks[at].role, 60)}
    return {at for at, key in enumerate(keys) if last.get(key, 0) > at + 1}


def _opens_summary(blocks: list[Block], at: int, repeated: set[int]) -> bool:
    text = blocks[at].text
    if len(text) < 100 and not blocks[at].bullet and _TITLE.fullmatch(squeeze(text)) and is_title(text):
        return at < 12 or "risk" in text.lower()
    if at > 15:
        return False
    following = range(at + 1, min(at + 9, len(blocks)))
    if (
        sum(blocks[later].bullet for later in following) >= 5
        and _LEAD_IN.search(text)
        and not any(_opens_factor(blocks, later, repeated) for later in following[:3])
    ):
        return True
    return (
        (at in repeated or blocks[at].role == "heading")
        and sum(later in repeated for later in following) >= 5
        and (at in repeated or at + 1 in repeated)
    )


def _opens_factor(blocks: list[Block], at: int, repeated: set[int]) -> bool:
    """A caption with real text under it, which a summary's entry never has."""
    if at + 1 == len(blocks):
        return False
    caption, text = blocks[at], blocks[at + 1]
    if len(text.text) > 1000 and not text.bullet and not is_stock_phrase(text.text[:400]):
        return True  # even where the caption was missed
    if caption.role != "caption" or not repeated.isdisjoint((at, at + 1)):
        return False
    if text.role != "body" or text.bullet or _LEAD_IN.search(text.text) or _LEAD_IN.search(caption.text):
        return False
    if caption.bullet and not any(block.bullet and block.role == "caption" for block in blocks[at + 2 : at + 12]):
        return False
    sentences = split_sentences(text.text)
    if 2 * sum(map(is_stock_phrase, sentences)) > len(sentences):
        return False
    return (
        len(text.text) > 400
        or (len(sentences) > 1 and len(text.text) > 150)
        or (text.text[-1] == ":" and not is_title(caption.text))
    )


def _with_headings(blocks: list[Block], start: int, caption: int, repeated: set[int]) -> int:
    """The position of the headings above the first risk factor, with any prose between them and it."""
    end = caption
    for at in range(caption - 1, start, -1):
        block = blocks[at]
        if at in repeated:
            break
        if block.role == "heading":
            end = at
        elif block.bullet or block.role == "caption" or (len(block.text) < 300 and not is_stock_phrase(block.text)):
            break
    return end
