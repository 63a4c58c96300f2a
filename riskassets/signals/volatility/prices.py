"""A user's price file, CSV or Parquet, as one clean table."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from riskassets.cells import BLANKS, day_comes_first, plain_cell, read_date, whole_number
from riskassets.errors import UserError
from riskassets.filings.details import parse_cik, plain_ticker
from riskassets.spreadsheet import plain_name, table_rows

CANDLE = ("open", "high", "low")
_OTHER_NAMES = {"symbol": "ticker", "adjusted_close": "adj_close"}
_COLUMNS = ("date", "ticker", "cik", "adj_close", "close", *CANDLE, *_OTHER_NAMES)
# What shows a decimal mark for certain. 1,234 and 1.234 show nothing.
_DECIMAL = r"[{0}](\d\d?|\d{{4,}})([eE]|$)|[{1}]\d{{3}}[{0}]|^0[{0}]|\d{{4}}[{0}]"


class Prices(NamedTuple):
    rows: pl.DataFrame  # ticker, cik, date, adj_close, and open, high and low on its scale
    notes: list[str]


class _Cells:
    """The file's columns as they stand, and a `line` to name a row by."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        table = _parquet(path) if is_parquet else _csv(path)
        self.path, self._unit = path, "row" if is_parquet else "line"
        self.table = table.select(column for column in table if column.name == "line" or column.count())
        for other, name in _OTHER_NAMES.items():
            if name not in self.table:
                self.table = self.table.rename({other: name}, strict=False)

    def place(self, line: int) -> str:
        return f"{self.path}, {self._unit} {line}"

    def refuse(self, column: str, is_wrong: pl.Series, fault: str) -> None:
        if is_wrong.any():
            line, value = self.table.filter(is_wrong).select("line", column).row(0)
            raise UserError(f"{self.place(line)}: {column} {'' if value is None else str(value)!r} {fault}")

    def each(self, column: str, parse: Callable[[str], object], kind: type[pl.DataType], expected: str) -> pl.Series:
        """For columns of few distinct values, each of which is parsed once. `parse` gives None for a wrong one."""
        if column not in self.table:
            return pl.Series([None] * len(self.table), dtype=kind)
        texts = self.table[column].cast(pl.String)
        plain = {text: plain_cell(text) for text in texts.unique().drop_nulls()}
        parsed = {text: parse(cell) for text, cell in plain.items()}
        values = texts.replace_strict(parsed, return_dtype=kind)
        is_blank = texts.is_in([text for text, cell in plain.items() if cell.casefold() in BLANKS])
        self.refuse(column, values.is_null() & ~is_blank, f"is not {expected}")
        return values


def read_prices(path: Path) -> Prices:
    if not path.is_file():
        raise UserError(f"There is no file {path}")
    cells, notes = _Cells(path), []
    if cells.table.is_empty():
        raise UserError(f"{path} has no rows of ticker or cik, date and adj_close")
    for names in (("ticker", "cik"), ("date",), ("adj_close", "close")):
        if not set(names) & set(cells.table.columns):
            raise UserError(f"{path} has no {' or '.join(names)}; it needs the columns ticker or cik, date, adj_close")
    numbers = {name: _numbers(cells, name) for name in ("adj_close", "close", *CANDLE) if name in cells.table}
    if (closing := next(iter(numbers))) == "close":
        notes.append("There is no adj_close, so close is taken to be adjusted for splits and dividends.")
    price = numbers[closing]
    cells.refuse(closing, price <= 0, "is not above zero; leave an unknown price empty")
    rows = _companies(cells).with_columns(date=_dates(cells), adj_close=price)
    cells.refuse("date", price.is_not_null() & rows["date"].is_null(), "is empty")
    is_nameless = price.is_not_null() & rows["ticker"].is_null() & rows["cik"].is_null()
    cells.refuse("ticker" if "ticker" in cells.table else "cik", is_nameless, "is empty; a row needs a ticker or a cik")
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in CANDLE)
    if numbers.keys() >= set(CANDLE):
        adjustment = price / numbers.get("close", price)
        candle = (pl.lit(numbers[name] * adjustment).alias(name) for name in CANDLE)
        rows = rows.with_columns(pl.when(part.is_finite() & (part > 0)).then(part) for part in candle)
    kept = {"have no price": pl.col("adj_close").is_not_null(), "fall on a weekend": pl.col("date").dt.weekday() <= 5}
    for fault, is_kept in kept.items():
        if dropped := len(rows) - len(rows := rows.filter(is_kept)):
            notes.append(f"Left out {dropped:,} rows that {fault}.")
    if rows.is_empty():
        raise UserError(f"{path} has no price on a weekday")
    rows = rows.unique(["ticker", "cik", "date", "adj_close"], keep="first", maintain_order=True)
    return Prices(rows.sort("ticker", "cik", "date", "adj_close"), notes)


def _csv(path: Path) -> pl.DataFrame:
    schema = pl.Schema({"line": pl.Int64} | dict.fromkeys(_COLUMNS, pl.String))
    rows = ((row.line, *map(row.cells.get, _COLUMNS)) for row in table_rows(path, _COLUMNS[:1], _COLUMNS[1:]))
    parts = [pl.DataFrame(schema=schema)]
    while part := list(islice(rows, 50_000)):
        parts.append(pl.DataFrame(part, schema, orient="row"))
    return pl.concat(parts).with_columns(pl.col(pl.String).replace("", None))


def _parquet(path: Path) -> pl.DataFrame:
    wanted = {plain_name(name): name for name in _COLUMNS}
    try:
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        found = [pl.col(c).alias(wanted[plain_name(c)]) for c in table.collect_schema() if plain_name(c) in wanted]
        table = table.select(found).with_row_index("line", 1)
        as_text = ~(pl.selectors.numeric() | pl.selectors.date() | pl.selectors.datetime())
        return table.with_columns(as_text.cast(pl.String).str.strip_chars().replace("", None)).collect()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from error


def _companies(cells: _Cells) -> pl.DataFrame:
    def cik(text: str) -> int | None:
        return parse_cik(whole_number(text))

    def ticker(text: str) -> str | None:
        return plain_ticker(text).strip("-") if re.search(r"\w", text) else None

    keys = pl.DataFrame(
        {
            "ticker": cells.each("ticker", ticker, pl.String, "a ticker"),
            "cik": cells.each("cik", cik, pl.Int64, "a number of up to ten digits"),
        }
    )
    in_ticker = pl.col("ticker").cast(pl.Int64, strict=False)  # no ticker of an American exchange is a number
    return keys.select(pl.when(in_ticker.is_null()).then("ticker"), pl.coalesce("cik", in_ticker))


def _dates(cells: _Cells) -> pl.Series:
    if (given := cells.table["date"]).dtype in (pl.Date, pl.Datetime):
        return given.dt.date()
    distinct = cells.table.select("line", given.cast(pl.String)).drop_nulls().unique("date", maintain_order=True)
    day_first = day_comes_first("date", ((cells.place(line), plain_cell(text)) for line, text in distinct.rows()))
    return cells.each("date", lambda text: read_date(text, day_first), pl.Date, "a date like 2024-02-16")


def _numbers(cells: _Cells, column: str) -> pl.Series:
    """The column as a whole tells whether its decimal mark is a point or a comma."""
    if (given := cells.table[column]).dtype.is_numeric():
        numbers = given.cast(pl.Float64).fill_nan(None)
        cells.refuse(column, numbers.is_infinite(), "is not a number")
        return numbers
    texts = given.str.normalize("NFKC").str.replace_all(r"""[\s'’"=\p{Sc}]|USD""", "")
    has_point, has_comma = (texts.str.contains(_DECIMAL.format(*marks)) for marks in (".,", ",."))
    if not has_point.any() and not has_comma.any():
        cells.refuse(column, texts.str.contains(","), "could have a decimal comma or not; write numbers like 1234.50")
    is_comma = has_comma.sum() > has_point.sum()
    cells.refuse(column, has_point if is_comma else has_comma, "has another decimal mark than the rest")
    plain = texts.str.replace_all(".", "", literal=True).str.replace(",", ".") if is_comma else texts
    numbers = plain.str.replace_all(",", "").cast(pl.Float64, strict=False).fill_nan(None)
    is_blank = texts.str.to_lowercase().is_in(list(BLANKS))
    cells.refuse(column, ~numbers.is_finite().fill_null(False) & ~is_blank, "is not a number")
    return numbers
