"""A word-level comparison of two texts."""

from typing import NamedTuple

from rapidfuzz.distance import Indel

CHANCE_WORDS = 2  # so few common words between two longer edits are chance, and would break them into crumbs


class Run(NamedTuple):
    kind: str  # same, del or ins
    text: str


def redline(before: list[str], after: list[str]) -> list[list[Run]]:
    """Paragraphs of runs. Those that are not `ins` spell `before`; those that are not `del` spell `after`."""
    old, new = _words(before), _words(after)
    steps: list[tuple[bool, list[str], list[str]]] = []
    for step in Indel.opcodes(old, new):
        same, gone, come = step.tag == "equal", old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
        steps.append((same, gone, come))
        while _absorb(steps):
            pass
    paragraphs: list[list[Run]] = [[]]
    for same, gone, come in steps:
        for kind, words in [("same", come)] if same else [("del", gone), ("ins", come)]:
            for place, text in enumerate(" ".join(words).split("\n")):
                if place:
                    paragraphs.append([])
                if text.strip():
                    paragraphs[-1].append(Run(kind, text.strip()))
    return [paragraph for paragraph in paragraphs if paragraph]


def _words(paragraphs: list[str]) -> list[str]:
    return [word for paragraph in paragraphs for word in (*paragraph.split(), "\n")]


def _absorb(steps: list[tuple[bool, list[str], list[str]]]) -> bool:
    """Joins the last edit to the one before it, if nothing or only chance words lie between them."""
    if steps[-1][0]:
        return False
    if len(steps) > 1 and not steps[-2][0]:
        joined = 2
    elif len(steps) > 2 and _is_chance(steps[-2][1], *(len(gone) + len(come) for _, gone, come in steps[-3::2])):
        joined = 3
    else:
        return False
    parts = steps[-joined:]
    steps[-joined:] = [(False, [w for part in parts for w in part[1]], [w for part in parts for w in part[2]])]
    return True


def _is_chance(common: list[str], edit_before: int, edit_after: int) -> bool:
    return len(common) <= CHANCE_WORDS and "\n" not in common and edit_before + edit_after > 4 * len(common)
