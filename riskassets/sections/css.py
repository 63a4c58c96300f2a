"""Reads the few CSS properties that tell a caption from body text, and a page from the next."""

import re
from functools import lru_cache

from riskassets.sections.model import Style

_BLOCKS = {"address", "article", "blockquote", "br", "caption", "center", "dd", "div", "dl", "dt", "hr", "li", "ol"}
_BLOCKS |= {"p", "section", "table", "td", "th", "ul", "h1", "h2", "h3", "h4", "h5", "h6"}
_TAG_CSS = {
    **dict.fromkeys(["b", "strong", "h1", "h2", "h3", "h4", "h5", "h6"], "font-weight:bold"),
    **dict.fromkeys(["i", "em"], "font-style:italic"),
    **dict.fromkeys(["head", "script", "style", "title", "ix:header"], "display:none"),
    "u": "text-decoration:underline",
}
_DECLARATION = re.compile(
    r"(?:^|;)\s*(font(?:-weight|-style|-size|-family)?|text-decoration|color|display|visibility"
    r"|(?:page-)?break-(?:before|after)|(?:padding|margin)-(?:left|right))\s*:\s*([^;]*)"
)
_SIZE = re.compile(r"\b(\d{1,3}(?:\.\d{1,9})?)p([tx])")
_FONT_TAG_POINTS = {"1": 8, "2": 10, "3": 12, "4": 14, "5": 18, "6": 24, "7": 36}


@lru_cache(maxsize=8192)
def restyle(inherited: Style, tag: str, css: str, font_size: str | None = None) -> tuple[Style, str]:
    """An element's style, and its layout: inline, spaced, block, page-before, page-after or hidden."""
    size, bold, underline, italic, color, _ = inherited
    size = _FONT_TAG_POINTS.get(font_size or "", size)
    layout, heavy_face = "block" if tag in _BLOCKS else "inline", False
    for name, value in _DECLARATION.findall(f"{_TAG_CSS.get(tag, '')};{css}".lower()):
        value = value.strip()
        if name in ("font", "font-weight") and value != "inherit":
            bold = bool(re.search(r"bold|\b[6-9]00\b", value))
        if name in ("font", "font-style") and value != "inherit":
            italic = "italic" in value or "oblique" in value
        if name in ("font", "font-size") and (points := _SIZE.search(value)):
            size = float(points[1]) * (0.75 if points[2] == "x" else 1)
        if name == "font-family":
            heavy_face = "bold" in value.partition(",")[0]
        elif name == "text-decoration":
            underline = underline or "underline" in value
        elif name == "color" and value != "inherit":
            color = value if _has_hue(value) else ""
        elif (name, value) in (("display", "none"), ("visibility", "hidden")):
            return inherited, "hidden"
        elif name == "display" and layout in ("inline", "block") and tag not in ("td", "br"):
            layout = {"inline": "inline", "inline-block": "spaced", "block": "block"}.get(value, layout)
        elif "break" in name and value in ("always", "page"):
            layout = "page-" + name.rpartition("-")[2]
        elif name.startswith(("padding", "margin")) and layout == "inline" and re.match(r"[2-9]|1\d|0?\.\d+in", value):
            layout = "spaced"
    bold = bold or heavy_face
    return Style(size, bold, underline, italic, color, bold or underline or italic or bool(color)), layout


def _has_hue(color: str) -> bool:
    if re.fullmatch(r"#[0-9a-f]{6}", color):
        channels = list(bytes.fromhex(color[1:]))
    elif color.startswith("rgb"):
        channels = [int(number) for number in re.findall(r"\d{1,3}", color)[:3]]
    else:
        return color in ("blue", "navy", "red", "maroon", "green", "teal", "purple", "orange")
    return bool(channels) and max(channels) - min(channels) > 40
