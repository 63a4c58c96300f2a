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
    size: float = 0.0  # points; 0 when the document does not say
    bold: bool = False
    underline: bool = False
    italic: bool = False
    color: str = ""  # empty for black and greys
    marked: bool = False  # any of the four above


PLAIN = Style()


@dataclass(slots=True)
class Line:
    """Text as laid out: a paragraph, the part of one that fits a page or a printed line, or a table row."""

    text: str
    style: Style = PLAIN  # of the first word
    lead: int = 0  # how many characters, from the start, are marked by their style
    bullet: bool = False
    row: bool = False  # joined from several table cells
    new_page: bool = False
    gap: bool = False  # in plain text, follows an empty line

    @property
    def marked(self) -> bool:
        return self.lead >= len(self.text)

    def extend(self, other: "Line", space: str = " ") -> None:
        if self.marked and other.lead:
            self.lead = len(self.text) + len(space) + other.lead
        self.text += space + other.text


@dataclass(slots=True)
class Block:
    """A whole paragraph while its role is being settled."""

    text: str
    role: str = "body"
    bullet: bool = False


class UnreadableError(Exception):
    """The document cannot be read; the message says why."""
