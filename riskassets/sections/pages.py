"""Removes page furniture and makes broken paragraphs whole."""

import re
from collections import Counter

from riskassets.sections.model import Line

_FURNITURE = re.compile(
    r"[\W_]*(?:(?:page )?(?:[A-Z]{1,2}-)?\d{1,3}\W*)?|(?:\d+ )?(?:back to |return to )?(?:table of )?contents(?: \d+)?",
    re.I,
)
ENDED = re.compile(r"[.!?:][\"”’')\]]*$")


def mend(lines: list[Line]) -> list[Line]:
    keys = [re.sub(r"\d+", "", line.text).strip() if len(line.text) < 120 and not line.bullet else "" for line in lines]
    counts = Counter(keys)
    kept: list[Line] = []
    new_page = False
    for line, key in zip(lines, keys, strict=True):
        new_page |= line.new_page
        if (len(line.text) < 120 and _FURNITURE.fullmatch(line.text) and line.text[0] not in ".,;") or (
            len(key) > 3 and counts[key] > 3 and key[0].isupper() and key[-1] != ":"
        ):
            new_page = True
            continue
        last = kept[-1] if kept else None
        if (
            last
            and not line.bullet
            and not ENDED.search(last.text[-6:])
            and (
                (line.text[0].islower() and not last.text.endswith((";", "; and", "; or")))
                or line.text[0] in ".,;)"
                or (new_page and len(last.text) > 100 and last.emphasised == line.emphasised and not last.bullet)
            )
        ):
            gap = "" if line.text[0] in ".,;)" else " "
            if last.emphasised and line.lead:
                last.lead = len(last.text) + len(gap) + line.lead
            last.text += gap + line.text
        else:
            kept.append(line)
        new_page = False
    return kept
