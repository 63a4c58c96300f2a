"""Lays plain text out as lines, and tidies the characters of any line."""

import re

from riskassets.sections.model import Line

_INVISIBLE = re.compile("[\x00-\x08\u00ad\u200b-\u200f\u2060\ufeff]")
_BULLET = re.compile(r"(?:[•●◦▪■□▫○·∙⋅‣⁃♦◆◇❖➢➤►▶✓✔Ÿ\ue000-\uf8ff]|[o§Øü¨*–—-](?= (?!\d+ ?[–—-]?$)|$))+ ?")


def tidy(raw: str) -> tuple[str, bool]:
    """The text with single spaces and without its bullet mark, and whether it had one."""
    text = " ".join((raw if raw.isascii() else _INVISIBLE.sub("", raw)).split())
    mark = _BULLET.match(text)
    return (text[mark.end() :], True) if mark else (text, False)


def text_lines(document: str) -> list[Line]:
    lines, bullet = [], False
    for raw in document.splitlines():
        text, marked = tidy(raw)
        bullet |= marked
        if text:
            lines.append(Line(text, bullet=bullet))
            bullet = False
    return lines
