"""Lays HTML out as lines, a few pages at a time, so that what follows Item 1A is never parsed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from riskassets.sections.model import PLAIN, Line, Style, UnreadableError
from riskassets.sections.text import tidy

MAX_NESTING = 400
_PIECE_BYTES = 48_000

_BLOCKS = frozenset("address article blockquote body br caption center dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p "
                    "section table td th ul".split())  # fmt: skip
_UNSEEN = frozenset(["head", "script", "style", "title", "ix:header", "-comment"])
_TAG_STYLES = {
    **dict.fromkeys(["b", "strong", "h1", "h2", "h3", "h4", "h5", "h6"], "font-weight:bold"),
    **dict.fromkeys(["i", "em"], "font-style:italic"),
    "u": "text-decoration:underline",
}
_PAGE_BREAK = re.compile(rb"-(?:before|after|BEFORE|AFTER) ?: ?(?:always|page|ALWAYS)")
_BLOCK_START = re.compile(rb"<(?:p|div|table)[\s>]", re.IGNORECASE)


def html_lines(document: bytes) -> Iterator[list[Line]]:
    layout = _Layout()
    for piece in _pieces(document):
        body = LexborHTMLParser(piece.decode("utf-8", "replace")).body
        if body is not None:
            layout.walk(body, PLAIN, 0)
            layout.end_line()
        yield layout.lines
        layout.lines = []


def _pieces(document: bytes) -> Iterator[bytes]:
    """Cuts at page breaks, where no styling is open; failing that, before a block."""
    start = 0
    if (hidden := document.find(b"<ix:header", 0, 100_000)) >= 0:
        start = max(document.find(b"</ix:header>", hidden), 0)
    while start < len(document):
        least = start + _PIECE_BYTES
        cut = _PAGE_BREAK.search(document, least, least + 4 * _PIECE_BYTES) or _BLOCK_START.search(document, least)
        end = document.rfind(b"<", start + 1, cut.start() + 1) if cut else -1
        end = end if end > 0 else len(document)
        yield document[start:end]
        start = end


@lru_cache(maxsize=8192)
def _restyle(style: Style, tag: str, css: str) -> tuple[Style, str]:
    """An element's style, and its effect on layout: hidden, page-before, page-after, gap or none."""
    bold, italic, underline, size, color = style
    effect = ""
    for declaration in f"{_TAG_STYLES.get(tag, '')};{css}".lower().split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name in ("font", "font-weight"):
            bold = bool(re.search(r"bold|\b[6-9]00\b", value))
        if name in ("font", "font-style"):
            italic = "italic" in value or "oblique" in value
        if name in ("font", "font-size") and (points := re.search(r"(\d{1,3}(?:\.\d{1,9})?)p([tx])", value)):
            size = float(points[1]) * (0.75 if points[2] == "x" else 1)
        if name == "text-decoration":
            underline = underline or "underline" in value
        elif name == "color":
            color = "" if value in ("black", "#000000", "#000", "windowtext", "rgb(0, 0, 0)") else value
        elif (name, value) in (("display", "none"), ("visibility", "hidden")):
            return style, "hidden"
        elif name.endswith(("break-before", "break-after")) and value in ("always", "page"):
            effect = "page-" + name.rpartition("-")[2]
        elif name in ("padding-left", "margin-left") and tag not in _BLOCKS and re.match(r"[1-9]", value):
            effect = effect or "gap"
    return Style(bold, italic, underline, size, color), effect


class _Layout:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.runs: list[tuple[str, Style]] = []
        self.new_page = self.link = self.bullet = False

    def walk(self, parent: LexborNode, inherited: Style, depth: int) -> None:
        if depth > MAX_NESTING:
            raise UnreadableError(f"HTML elements are nested more than {MAX_NESTING} deep")
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                self.runs.append((node.text_content or "", inherited))
                continue
            if tag in _UNSEEN or tag is None:
                continue
            attributes = node.attrs
            style, effect = _restyle(inherited, tag, attributes.get("style") or "")
            if effect == "hidden":
                continue
            if tag == "tr":
                self.row(node, style, depth)
            elif tag in _BLOCKS:
                self.end_line()
                self.new_page |= effect == "page-before"
                self.bullet |= tag == "li"
                self.walk(node, style, depth + 1)
                self.end_line()
                self.new_page |= effect == "page-after"
            else:
                if effect == "gap":
                    self.runs.append((" ", style))
                if tag == "a" and "href" in attributes and not self.runs:
                    self.link = True
                self.walk(node, style, depth + 1)

    def row(self, node: LexborNode, style: Style, depth: int) -> None:
        """A row of one-line cells is one line: a bullet and its text, or an item's number and title."""
        self.end_line()
        first = len(self.lines)
        self.walk(node, style, depth + 1)
        cells = self.lines[first:]
        if 1 < len(cells) <= sum(1 for _ in node.iter()):
            line = cells[0]
            for cell in cells[1:]:
                if line.emphasised and cell.lead:
                    line.lead = len(line.text) + 1 + cell.lead
                elif cell.lead and len(line.text) < 5:
                    line.lead, line.style = len(line.text) + 1 + cell.lead, cell.style
                line.text += " " + cell.text
                line.link |= cell.link
            line.row = True
            del self.lines[first + 1 :]

    def end_line(self) -> None:
        if not self.runs:
            return
        runs, self.runs = self.runs, []
        link, self.link = self.link, False
        text, bullet = tidy("".join([text for text, _ in runs]))
        self.bullet |= bullet
        if not text:
            return
        worded = [at for at, (run, _) in enumerate(runs) if _WORD.search(run)]
        style = runs[worded[0]][1] if worded else PLAIN
        lead = 0
        if style.emphasised:
            plain = next((at for at in worded if not runs[at][1].emphasised), None)
            lead = len(text) if plain is None else len(tidy("".join([run for run, _ in runs[:plain]]))[0])
        self.lines.append(Line(text, style, lead, self.bullet, False, link, self.new_page))
        self.new_page = self.bullet = False


_WORD = re.compile(r"[A-Za-z]")
