"""Lays HTML out as lines, a few pages at a time, so that what follows Item 1A is never parsed."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from riskassets.sections.css import restyle
from riskassets.sections.model import PLAIN, Line, Style, UnreadableError
from riskassets.sections.text import text_lines, tidy

MAX_NESTING = 500
MAX_ATTRIBUTES = 1000  # of one tag; the parser's time is quadratic in them
_PIECE_BYTES = 32_000
_PAGE_BREAK = re.compile(rb"-(?:before|after|BEFORE|AFTER) ?: ?(?:always|page|ALWAYS)")
_BLOCK_START = re.compile(rb"<(?:p|div|table)[\s>]", re.IGNORECASE)
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_TAG = re.compile(rb"(<[A-Za-z][^\s/>]*+(?:%s){0,%d}+)((?:%s)*+)" % (_ATTRIBUTE, MAX_ATTRIBUTES, _ATTRIBUTE))
_WORD = re.compile(r"[A-Za-z](?![.)])")  # not a list's "a." or "(i)"


def html_lines(document: bytes) -> Iterator[Line]:
    layout = _Layout()
    for piece in _pieces(document):
        may_have_many = max(map(len, piece.split(b"<"))) > 2 * MAX_ATTRIBUTES
        if may_have_many and any(surplus for _, surplus in _TAG.findall(piece)):
            piece = _TAG.sub(rb"\1", piece)
        if body := LexborHTMLParser(piece.decode("utf-8", "replace")).body:
            layout.walk(body, PLAIN, 0)
            layout.end_line()
        yield from layout.lines
        layout.lines = []


def _pieces(document: bytes) -> Iterator[bytes]:
    """Cuts at page breaks, where no styling is open; failing that, before a block or any tag.

    Small pieces also bound the parser's time, which is quadratic in the depth of nesting.
    """
    start = 0
    if 0 <= (hidden := document.find(b"<ix:header", 0, 100_000)) < (end := document.find(b"</ix:header>")):
        yield document[:hidden]
        start = end
    while start < len(document):
        least, most = start + _PIECE_BYTES, start + 4 * _PIECE_BYTES
        cut = _PAGE_BREAK.search(document, least, most) or _BLOCK_START.search(document, least, most)
        end = document.rfind(b"<", start + 1, cut.start() + 1) if cut else document.find(b"<", most)
        end = end if end > 0 else len(document)
        yield document[start:end]
        start = end


class _Layout:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.texts: list[str] = []
        self.styles: list[Style] = []
        self.new_page = self.bullet = False

    def walk(self, parent: LexborNode, inherited: Style, depth: int) -> None:
        if depth > MAX_NESTING:
            raise UnreadableError(f"its HTML elements are nested more than {MAX_NESTING} deep")
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                self.texts.append(node.text_content or "")
                self.styles.append(inherited)
                continue
            if tag is None or tag == "-comment":
                self.new_page |= "PAGEBREAK" in (node.html or "")
                continue
            attrs = node.attrs
            style, layout = restyle(
                inherited, tag, attrs.get("style") or "", attrs.get("size") if tag == "font" else None
            )
            if layout == "hidden":
                continue
            if tag == "tr":
                self.row(node, style, depth)
            elif tag == "pre":
                self.end_line()
                self.lines += text_lines(node.text())
            elif layout == "inline":
                self.walk(node, style, depth + 1)
            elif layout == "spaced":
                self.space()
                self.walk(node, style, depth + 1)
                self.space()
            else:
                self.end_line()
                self.new_page |= layout == "page-before"
                self.bullet |= tag == "li"
                self.walk(node, style, depth + 1)
                self.end_line()
                self.new_page |= layout == "page-after"

    def space(self) -> None:
        self.texts.append(" ")
        self.styles.append(PLAIN)

    def row(self, node: LexborNode, style: Style, depth: int) -> None:
        """A row of one-line cells is one line: a bullet and its text, or an item's number and title."""
        self.end_line()
        first = len(self.lines)
        for cell in node.iter():
            before = len(self.lines)
            cell_style, layout = (
                restyle(style, "td", cell.attrs.get("style") or "") if cell.tag != "-comment" else (style, "hidden")
            )
            if layout != "hidden":
                self.walk(cell, cell_style, depth + 2)
                self.end_line()
            if len(self.lines) > before + 1 and any(len(line.text) > 60 for line in self.lines[before:]):
                first = len(self.lines)  # a table that lays out whole paragraphs
        if len(self.lines) > first + 1:
            line, *cells = self.lines[first:]
            if len(line.text) < 6 and cells[0].lead:  # a list's number takes the style of its text
                line.style, line.lead = cells[0].style, len(line.text)
            line.row = len(cells) > 1 or len(line.text) >= 6
            for other in cells:
                line.extend(other)
            del self.lines[first + 1 :]
        if len(self.lines) == first:
            self.bullet = False

    def end_line(self) -> None:
        if not self.texts:
            return
        texts, styles = self.texts, self.styles
        self.texts, self.styles = [], []
        text, bullet = tidy("".join(texts))
        self.bullet |= bullet
        if text:
            style, lead = _opening(text, texts, styles)
            self.lines.append(Line(text, style, lead, self.bullet, False, self.new_page))
            self.new_page = self.bullet = False


def _opening(text: str, texts: list[str], styles: list[Style]) -> tuple[Style, int]:
    """The style of a line's first word, and how far marked text runs from there."""
    worded = [at for at, run in enumerate(texts) if _WORD.search(run)] if len(texts) > 1 else [0]
    style = styles[worded[0] if worded else 0]
    if not style.marked:
        return style, 0
    unmarked = [at for at in worded if not styles[at].marked]
    if not unmarked or (unmarked[-1] != worded[-1] and sum(len(texts[at]) for at in unmarked) < 0.15 * len(text)):
        return style, len(text)
    return style, len(tidy("".join(texts[: unmarked[0]]))[0])
