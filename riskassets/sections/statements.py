"""Tells what the text under an Item 1A heading amounts to: risk factors, a disclaimer or a pointer."""

import re
from typing import NamedTuple

from riskassets.sections.model import Line
from riskassets.sections.wording import count_risk_sentences, is_ended, squeeze

_NOT_REQUIRED = re.compile(
    r"\bnot (?:\w+ ){0,2}(?:required|applicable|obligated)|\b(?:inapplicable|n/a|omit|exempt from)|^\W*(?:none|na"
    r"|reserved)\b"
    r"|small(?:er)? (?:reporting|business issuer)|need not|does not apply|elect\w* not|no (?:response"
    r"|disclosure) (?:is )?required",
    re.IGNORECASE,
)
_POINTS = re.compile(
    r"\b(?:see|refer|incorporated|set forth|found|included|contained|appears?|described|discuss|disclosed|provided)",
    re.I,
)
_OUTSIDE = re.compile(
    r"annual report to|(?<!this )(?:\d{4}|['’]s|the|our) (?:annual|financial) report(?! on form)|exhibit|prospectus"
    r"|registration statement|form (?:s-\d|10-q|8-k|10\b(?!-))|proxy statement|filed (?:with|on)|previously",
    re.IGNORECASE,
)
_WITHIN = re.compile(
    r"\bitem (?:[2-9]|1\b)|\bpages? \w?-?\d|management['’]s discussion|md&a|under the (?:head|capt)", re.I
)
_QUOTED_TITLE = re.compile(r"[^“”\"–—]{1,120}(?=[”\"])")
_LONGEST_STATEMENT = 4000  # characters


class Statement(NamedTuple):
    kind: str  # risks, not_required, points_outside, points_within, prose or empty
    text: str
    paragraphs: list[Line]

    def named_titles(self) -> frozenset[str]:
        """The squeezed titles of the sections on risk that a pointer quotes."""
        quoted = _QUOTED_TITLE.findall(self.text) if self.kind.startswith("points") else []
        return frozenset(key for key in map(squeeze, quoted) if "risk" in key or "factors" in key)

    def named_exhibits(self) -> set[str]:
        return {"13", *re.findall(r"(?i)exhibit \(?(\d+)", self.text)}


def read_statement(paragraphs: list[Line]) -> Statement:
    text = " ".join(line.text for line in paragraphs)
    risks = count_risk_sentences((line.text for line in paragraphs), 3)
    has_prose = any(len(line.text) > (20 if is_ended(line.text) else 250) for line in paragraphs)
    is_short = len(text) < _LONGEST_STATEMENT
    if risks >= 3 or (has_prose and sum(line.bullet for line in paragraphs) >= 4):
        kind = "risks"
    elif is_short and _NOT_REQUIRED.search(text):
        kind = "not_required" if risks < 2 else "risks"
    elif is_short and _POINTS.search(text) and (_OUTSIDE.search(text) or _WITHIN.search(text)):
        kind = "points_outside" if _OUTSIDE.search(text) else "points_within"
    elif has_prose:
        kind = "risks" if risks else "prose"
    else:
        kind = "empty"
    return Statement(kind, text, paragraphs)
