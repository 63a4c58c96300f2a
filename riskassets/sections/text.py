"""Lays plain text out as lines, and tidies the characters of any line."""

import re
from collections.abc import Iterator

from riskassets.sections.model import Line

_INVISIBLE = re.compile("[\x00-\x08\u00ad\u200b-\u200f\u2060\ufeff]")
# Symbol fonts draw letters such as "o", "Ø" and "§" as bullets. A dash before a lone number is a page's.
_BULLET = re.compile(
    r"(?:[•●◦▪■□▫○·∙⋅‣⁃♦◆◇◾❖❑➢➣➤►▶✓✔Ÿ\x95\ue000-\uf8ff] ?|[oØü¨*–—−‒-](?: (?!\d{1,3} ?[–—-]?$)|$)|§(?: (?!\d)|$)){1,3}"
)
_TEXT_TAG = re.compile(r"</?(?:PAGE|TABLE|CAPTION|S|C|FN|F\d+)>", re.IGNORECASE)


def tidy(raw: str) -> tuple[str, bool]:
    """The text with single spaces and without its bullet mark, and whether it had one."""
    text = " ".join(_INVISIBLE.sub("", raw).split()).strip("_ ")
    mark = _BULLET.match(text)
    return (text[mark.end() :], True) if mark else (text, False)


def text_lines(document: str) -> Iterator[Line]:
    bullet = new_page = gap = after_number = False
    for raw in document.replace("\f", "\n<PAGE>\n").splitlines():
        if "<" in raw:
            new_page |= "<PAGE>" in raw.upper()
            raw = _TEXT_TAG.sub("", raw)
        text, has_mark = tidy(raw)
        bullet |= has_mark and not (after_number and len(raw.strip()) == 1 and raw.strip() in "-–—")  # "- 7 -"
        if text:
            after_number = text.lstrip("-–— ").isdigit()
            yield Line(text, bullet=bullet, new_page=new_page, gap=gap)
            bullet = new_page = False
        gap = not text
