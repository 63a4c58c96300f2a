"""A word-level comparison of two texts, in which a sentence that only moved is not marked."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

SAME_SENTENCE = 0.6  # the share of words in common at which a sentence is an edit of another
CHANCE_WORDS = 3  # so few common words between two longer edits are chance, and would break them into crumbs
_WORD = re.compile(r"\s*(?:\w+(?:['’.,]\w+)*|\S)")  # or a mark of punctuation, with the space before it
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "‑": "-"}

Paragraphs = list[list[str]]  # of sentences
Step = tuple[bool, list[str], list[str]]  # whether they are the same, the old words, the new words


class Run(NamedTuple):
    kind: str  # same, del or ins
    text: str


def redline(before: Paragraphs, after: Paragraphs) -> list[list[Run]]:
    """Paragraphs of runs. Those that are not `del` spell `after`; those that are not `ins` hold `before`."""
    new = _sentences(after)
    paragraphs: list[list[Run]] = []
    for kind, text in _runs(_in_order_of(new, _sentences(before)), new):
        for place, part in enumerate(text.split("\n")):
            if not paragraphs or (place and not _is_struck_opening(paragraphs[-1])):
                paragraphs.append([])
            if part:
                paragraphs[-1].append(Run(kind, " " + part if place and paragraphs[-1] else part))
    return [paragraph for paragraph in paragraphs if paragraph]


def _sentences(paragraphs: Paragraphs) -> list[str]:
    """Each starts with what parts it from the one before: a space or a new line."""
    return [(" " if place else "\n") + text for paragraph in paragraphs for place, text in enumerate(paragraph)]


def _is_struck_opening(paragraph: list[Run]) -> bool:
    return len(paragraph) == 1 and paragraph[0].kind == "del" and paragraph[0].text[-1] not in ".;:"


def _plain(text: str) -> str:
    text = text.strip().lower()
    return text if text.isascii() else re.sub(r"[^ -~]", lambda mark: _PLAIN.get(mark[0], mark[0]), text)


def _in_order_of(new: list[str], old: list[str]) -> list[str]:
    """Each old sentence goes where its likest new one stands. One without any follows the sentence before it."""
    words = [[sentence.split() for sentence in side] for side in (old, new)]
    likeness = cdist(words[0], words[1], scorer=Indel.normalized_similarity, score_cutoff=SAME_SENTENCE)
    matches: dict[int, int] = {}
    taken = set()
    for i, j in sorted(np.argwhere(likeness).tolist(), key=lambda pair: -likeness[pair[0], pair[1]]):
        if i not in matches and j not in taken:
            matches[i] = j
            taken.add(j)
    place = -1
    places = [place := matches.get(i, place) for i in range(len(old))]
    return [old[i] for i in sorted(range(len(old)), key=places.__getitem__)]


def _aligned(old: list[str], new: list[str]) -> Iterator[Step]:
    edits = Indel.opcodes([_plain(text) for text in old], [_plain(text) for text in new])
    for same, group in groupby(edits, key=lambda edit: edit.tag == "equal"):
        run = list(group)
        yield same, old[run[0].src_start : run[-1].src_end], new[run[0].dest_start : run[-1].dest_end]


def _runs(old: list[str], new: list[str]) -> Iterator[Run]:
    """Sentences first, and words only between those that are the same."""
    for unchanged, before, after in _aligned(old, new):
        steps: list[Step] = [(True, before, after)] if unchanged else []
        if not unchanged:
            for step in _aligned(_WORD.findall("".join(before)), _WORD.findall("".join(after))):
                steps.append(step)
                while _ends_in_chance(steps):
                    last = steps[-3:]
                    steps[-3:] = [(False, [w for s in last for w in s[1]], [w for s in last for w in s[2]])]
        for same, gone, come in steps:
            if gone and not same:
                yield Run("del", "".join(gone))
            if come:
                yield Run("same" if same else "ins", "".join(come))


def _ends_in_chance(steps: list[Step]) -> bool:
    if len(steps) < 3 or steps[-1][0]:
        return False
    common, edits = len(steps[-2][1]), [len(gone) + len(come) for _, gone, come in steps[-3::2]]
    return common <= CHANCE_WORDS and min(edits) > common and sum(edits) > 4 * common
