"""Reading CSV and TSV as people and spreadsheets save them, and writing CSV that is safe to open."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from riskassets.errors import UserError

MAX_TABLE_BYTES = 500_000_000
HEADER_WITHIN_LINES = 50
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
DELIMITERS = ",;\t|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FENCE = "```"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

csv.field_size_limit(10_000_000)  # a cell may hold a whole article


@dataclass(frozen=True, slots=True)
class Row:
    """`row["column"]` is the trimmed cell; it is empty where the cell is, or an optional column is absent."""

    line: int
    cells: dict[str, str]
    has_other_cells: bool = False  # filled, in columns that were not asked for

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header, without empty ones. Column names match whatever their case and spacing."""
    return list(table_rows(path, required, optional))


def table_rows(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """`read_table` a row at a time, for tables of millions."""
    lines = list(io.StringIO(read_text(path), newline=None))
    if lines and lines[0].startswith(_FENCE) and lines[-1].strip() == _FENCE:
        lines.pop()  # pasted from Markdown, whose opening fence passes for a title
    wanted = [*required, *optional]
    header_line, delimiter, header = _find_header(lines, wanted)
    if missing := [column for column in required if plain_name(column) not in header]:
        raise UserError(f"{path} has no column named {' or '.join(missing)}; its header needs: {', '.join(required)}")
    if repeated := [column for column in wanted if header.count(plain_name(column)) > 1]:
        raise UserError(f"{path}, line {header_line}: there are two columns named {repeated[0]}")

    if len(header) == len(required) == 1:
        delimiter = "\0"  # one column has none, and a spreadsheet that splits at semicolons leaves its commas unquoted
    places = {column: header.index(plain_name(column)) for column in wanted if plain_name(column) in header}
    absent = dict.fromkeys(wanted, "")
    for line, cells in _records(path, lines, header_line, delimiter):
        if any(cells[len(header) :]):
            raise UserError(f"{path}, line {line}: more cells than columns; quote any text that has {delimiter!r}")
        found = {column: cells[place] for column, place in places.items() if place < len(cells)}
        repeats_header = len(found) > 1 and all(
            plain_name(cell) == plain_name(column) for column, cell in found.items()
        )
        if any(found.values()) and not repeats_header:
            yield Row(line, absent | found, sum(map(bool, cells)) > sum(map(bool, found.values())))


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if len(content) > MAX_TABLE_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    if content.startswith(WORKBOOK_SIGNATURES):
        raise UserError(f"{path} is a workbook; save it as CSV")
    if (text := decoded(content)) is None:
        raise UserError(f"{path} is not text; save it as CSV UTF-8")
    return text


def decoded(content: bytes) -> str | None:
    """None if it is not text."""
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    return None if text is None or "\0" in str(text) else str(text)


def as_csv(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> bytes:
    """An unknown number is an empty cell. The byte order mark makes Excel read UTF-8."""

    def inert(value: object) -> object:
        is_formula = isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in "\t\r\n")
        return f"'{value}" if value and is_formula else value

    text = io.StringIO()
    # All text is quoted, so that a spreadsheet which splits at semicolons finds no formula inside a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(filter(None, [list(rows[0]) if rows else columns]))
    writer.writerows([inert(value) for value in row.values()] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _find_header(lines: list[str], wanted: list[str]) -> tuple[int, str, list[str]]:
    """The first line, and the delimiter, that show the most wanted columns: a title may stand above it."""
    names = {plain_name(column) for column in wanted}
    readings = (
        (number, delimiter, [plain_name(cell) for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])])
        for number, line in enumerate(lines[:HEADER_WITHIN_LINES], start=1)
        for delimiter in DELIMITERS
    )
    return max(readings, key=lambda reading: len(names.intersection(reading[2])), default=(0, ",", []))


def _records(path: Path, lines: list[str], header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a quote left open would swallow the rows below it.
    reader = csv.reader(islice(lines, header_line, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quote is out of place, or a cell is too long ({error})") from error


@lru_cache(maxsize=8192)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()
