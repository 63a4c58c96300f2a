"""Finds where Item 1A starts and ends among a filing's lines."""

import re
from collections.abc import Iterable

from riskassets.sections.model import Line

_START = re.compile(r"(?:parti)?(?:items?[1il]a(?:riskfactors?|$)|1ariskfactors)")
_END = re.compile(
    r"(?:parti+)?items?(?:[1il][bc]|[2-9])|(?:1b)?unresolvedstaffcomments\d*$|2properties|(?:informationaboutour)?executiveofficers(?:oftheregistrant)?$"
)


def squeeze(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text[:120].lower())


def locate(pieces: Iterable[list[Line]]) -> list[Line] | None:
    best, current = None, None
    for piece in pieces:
        for line in piece:
            key = squeeze(line.text)
            if _START.match(key) and (len(key) < 35 or (line.lead and current is None)):
                if current is None or size(current) < 200:
                    current = []
            elif current is not None:
                if _END.match(key) and len(line.text) < 130 and not line.text[0] in '“"(':
                    if size(current) > 2000:
                        return current
                    if best is None or size(current) > size(best):
                        best = current
                    current = None
                else:
                    current.append(line)
    return best


def size(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)
