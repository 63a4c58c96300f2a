"""The text of one article, from a file or a URL."""

import re
import time
from typing import BinaryIO

import requests
import urllib3
from selectolax.lexbor import LexborHTMLParser, LexborNode

from riskassets.errors import UserError
from riskassets.spreadsheet import decoded

MAX_BYTES = 10_000_000
SECONDS = 30
_FURNITURE = ["script", "style", "noscript", "template", "nav", "aside", "footer", "figure", "button", "select"]
_HTML = re.compile(r"<(!doctype html|html|body|article|p|div)[\s>]", re.I)


def read_article(file: BinaryIO, name: str) -> str:
    return _text(file.read(MAX_BYTES + 1), name)


def fetch_article(url: str) -> str:
    name = re.sub(r"//[^/]*@", "//", url, count=1)  # without a password
    content, deadline = b"", time.monotonic() + SECONDS
    try:
        with requests.get(url, headers={"User-Agent": "riskassets"}, timeout=SECONDS, stream=True) as answer:
            if not answer.ok:
                raise UserError(
                    f"{name} answered {answer.status_code} {answer.reason}; try a saved copy, with --article"
                )
            while len(content) <= MAX_BYTES and (chunk := answer.raw.read1(1 << 20, decode_content=True)):
                content += chunk
                if time.monotonic() > deadline:
                    raise UserError(f"{name} took more than {SECONDS} seconds")
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise UserError(f"{name} cannot be fetched ({type(error).__name__})") from error
    return _text(content, name)


def _text(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB")
    text = None if content.startswith(b"%PDF") else decoded(content)
    if text is None:
        raise UserError(f"{name} is not a web page or plain text")
    if not (text := _story(text) if _HTML.search(text) else text.strip()):
        raise UserError(f"{name} has no text; if it is a page that scripts fill in, save it from a browser")
    return text


def _story(html: str) -> str:
    """The headline, and the paragraphs of the page's longest article, or else of its main part."""
    page = LexborHTMLParser(html)
    page.strip_tags(_FURNITURE)
    if not (parts := page.css("article") or page.css("main") or page.css("body")):
        return ""
    part = max(parts, key=lambda node: len(_words(node)))
    paragraphs = [_words(node) for node in part.css("p")]
    if 2 * sum(map(len, paragraphs)) < len(_words(part)):  # the story is not in paragraphs
        return " ".join(part.text(separator=" ").split())
    return "\n".join(filter(None, [*map(_words, (part.css("h1") or page.css("h1"))[:1]), *paragraphs]))


def _words(node: LexborNode) -> str:
    return " ".join(node.text().split())
