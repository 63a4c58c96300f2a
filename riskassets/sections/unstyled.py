"""Tells captions in text that has no styling, by a logistic model of shape, words and neighbours (fit_captions.py)."""

import json
import re
from bisect import bisect
from functools import cache
from pathlib import Path

from riskassets.sections.model import Block, Line
from riskassets.sections.sentences import split_sentences
from riskassets.sections.wording import ENUMERATOR, is_ended, is_group_heading, is_title

WEIGHTS_FILE = Path(__file__).with_name("caption_weights.json")
_LONGEST_CAPTION = 900
_LONGEST_AVERAGE_FACTOR = 15_000
_WORD = re.compile(r"[a-z]+|\d+|[$%“(;]")
_TOPIC_WORD = re.compile(r"\b([a-z]{5})[a-z]*")
_LENGTHS = (25, 50, 80, 120, 170, 230, 300, 400, 550, 800, 1200)
_SHARES = (0.01, 0.15, 0.3, 0.45, 0.6, 0.8)


def unstyled_blocks(lines: list[Line]) -> list[Block]:
    blocks = [Block(line.text, bullet=line.bullet) for line in lines]
    weights = _weights()
    scores = {at: sum(filter(None, map(weights.get, names))) for at, names in paragraph_features(blocks).items()}
    captions = [blocks[at].text for at, score in scores.items() if score > 0]
    if (len(captions) + 1) * _LONGEST_AVERAGE_FACTOR < sum(len(block.text) for block in blocks):
        scores = {}  # so few are chance hits in a text without captions
    titles_are_captions = 2 * sum(map(is_title, captions)) > len(captions)
    for at in reversed(range(len(blocks))):
        block = blocks[at]
        following = blocks[at + 1] if at + 1 < len(blocks) else Block("")
        title = is_title(block.text) and not block.bullet
        if title and not is_ended(block.text) and following.role != "body":
            block.role = "heading"
        elif title and is_group_heading(block.text) and not (titles_are_captions and following.role == "body"):
            is_run_in = block.text[-1] in ".:" and following.role == "body" and not following.bullet
            block.role = "caption" if is_run_in else "heading"
        elif scores.get(at, 0) > max(
            0, scores.get(at - 1, 0) * (not is_title(blocks[at - 1].text)), scores.get(at + 1, 0)
        ):
            block.role = "caption"  # of two likely neighbours, only the likelier
    return [part for block in blocks for part in (split_caption(block) if block.role == "caption" else [block])]


def split_caption(block: Block) -> list[Block]:
    """With no styling to show where a caption ends, it is the paragraph's first sentence."""
    first, *rest = split_sentences(block.text)
    if len(rest) == 1 and rest[0][0] == "(":  # "(Applies to all Registrants)"
        first, rest = block.text, []
    return [Block(first, "caption", block.bullet), *([Block(" ".join(rest))] if rest else [])]


def paragraph_features(blocks: list[Block]) -> dict[int, list[str]]:
    """The features of each paragraph that may be a caption, by its position."""
    texts = ["", "", *(block.text for block in blocks), "", ""]
    shapes = ["edge", "edge", *map(_shape, blocks), "edge", "edge"]
    lengths = [bisect(_LENGTHS, len(text)) for text in texts]
    features = {}
    for at, block in enumerate(blocks, 2):
        text = block.text
        if len(text) > _LONGEST_CAPTION or (text[0].islower() and text[1:2].islower() and not ENUMERATOR.match(text)):
            continue
        words = _WORD.findall(text.lower()) or [""]
        opening = _WORD.findall(texts[at + 1][:30].lower())
        shape, length, sentences = shapes[at], lengths[at], min(len(split_sentences(text)), 4)
        topic = set(_TOPIC_WORD.findall(text.lower()))
        before, after = (_share(topic, " ".join(each)) for each in (texts[at - 2 : at], texts[at + 1 : at + 3]))
        features[at - 2] = [
            "bias",
            *{"word " + ("0" if word.isdigit() else word) for word in words},
            f"first {words[0]}",
            f"first two {' '.join(words[:2])}",
            f"last {words[-1]}",
            f"next opens {' '.join(opening[:1])}",
            f"next opens two {' '.join(opening[:2])}",
            f"previous closes {texts[at - 1].rpartition(' ')[2].lower()}",
            f"form {_form(block)}",
            f"length {length}",
            f"sentences {sentences}",
            f"sentences {sentences} length {length}",
            f"shape {shape}",
            f"shape {shape} previous {shapes[at - 1]}",
            f"shape {shape} next {shapes[at + 1]}",
            f"next {shapes[at + 1]} then {shapes[at + 2]}",
            f"previous {shapes[at - 1]} before {shapes[at - 2]}",
            f"previous length {lengths[at - 1]}",
            f"next length {lengths[at + 1]}",
            f"next longer by {lengths[at + 1] - length}",
            f"topic before {before}",
            f"topic after {after}",
            f"topic shift {after - before}",
        ]
    return features


def _shape(block: Block) -> str:
    text = block.text
    if block.bullet:
        return "bullet"
    if is_title(text):
        return "group" if is_group_heading(text) else "title"
    ending = "." if is_ended(text) else text[-1] if text[-1] in ":;," else "open"
    return f"{'short' if len(text) < 330 else 'long'} {ending}"


def _form(block: Block) -> str:
    words = [word for word in block.text[:120].split() if len(word) > 3]
    capitalised = sum(word[0].isupper() for word in words) > 0.8 * len(words)
    case = "capitals" if block.text.isupper() else "title case" if capitalised else "sentence case"
    return f"{case} {is_ended(block.text)} {block.bullet} {bool(ENUMERATOR.match(block.text))}"


def _share(topic: set[str], text: str) -> int:
    text = text.lower()
    return bisect(_SHARES, sum(word in text for word in topic) / max(len(topic), 1))


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS_FILE.read_text("utf-8"))
