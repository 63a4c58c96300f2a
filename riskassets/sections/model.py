"""What the reader passes between its steps, and what it returns."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Paragraph(NamedTuple):
    role: str  # intro, summary, heading, caption or body
    factor_no: int | None  # from 1; set on captions and body alone
    text: str


@dataclass(frozen=True)
class Section:
    status: str  # found, not_required, by_reference or failed
    detail: str | None
    paragraphs: list[Paragraph] = field(default_factory=list)


class Style(NamedTuple):
    bold: bool = False
    italic: bool = False
    underline: bool = False
    size: float = 0.0  # points; 0 when the document does not say
    color: str = ""

    @property
    def emphasised(self) -> bool:
        return self.bold or self.italic or self.underline


PLAIN = Style()


@dataclass(slots=True)
class Line:
    """A block of text as laid out: a paragraph, the part of one that fits a page, or a table row."""

    text: str
    style: Style = PLAIN  # of the first words
    lead: int = 0  # how many characters are emphasised, from the start
    bullet: bool = False
    row: bool = False  # joined from several table cells
    link: bool = False  # starts with a hyperlink, as in a table of contents
    new_page: bool = False

    @property
    def emphasised(self) -> bool:
        return self.lead >= len(self.text)


class UnreadableError(Exception):
    """The document cannot be read; the message says why."""
