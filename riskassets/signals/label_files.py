"""Reading a user's file of `text` and `label`."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from riskassets.cells import BLANKS
from riskassets.errors import UserError
from riskassets.signals.examples import Examples
from riskassets.spreadsheet import Row, read_table

MIN_TEXTS = 10
MAX_CLASSES = 100
MAX_GRADES = 20  # whole numbers with more values than this are scores
_MISSING = BLANKS - {"none"} | {"?"}  # "none" may be a class
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|average|mean):?", re.I)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?")


def read_examples(path: Path, target: str = "auto") -> tuple[Examples, list[str]]:
    """The examples, and notes on what was left out. `target` is classes, score or auto."""
    rows: list[Row] = []
    unusable: list[Row] = []
    for row in read_table(path, ["text", "label"]):
        is_total = _TOTAL.fullmatch(row["text"]) and _number(row["label"]) is not None
        (rows if row["text"] and row["label"].casefold() not in _MISSING and not is_total else unusable).append(row)
    target = _target(rows) if target == "auto" else target
    labels = _scores(path, rows) if target == "score" else _classes(rows)
    examples = Examples.of(zip((" ".join(row["text"].split()) for row in rows), labels, strict=True))
    if len(examples) < MIN_TEXTS:
        raise UserError(f"{path} has {len(examples)} different texts with a label; training needs {MIN_TEXTS}")
    if len(set(examples.targets)) == 1:
        raise UserError(f"{path} gives every text the same label")
    if len(examples.classes) > min(MAX_CLASSES, len(examples) / 2):
        raise UserError(
            f"{path} has {len(examples.classes):,} different labels on {len(examples):,} texts: too many for classes"
        )
    notes = []
    if unusable:
        notes.append(
            f"Rows left out as totals, or without a text or label: {len(unusable):,}, from line {unusable[0].line}."
        )
    if repeats := len(rows) - len(examples):
        notes.append(f"Rows left out as repeats, or as labels that contradict each other: {repeats:,}.")
    for label, uses in Counter(labels).items():
        if uses == 1 and examples.classes:
            notes.append(f"Only line {rows[labels.index(label)].line} has the label {label!r}. Is it a slip?")
    return examples, notes


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def _number(label: str) -> float | None:
    plain = _plain(label).replace("−", "-")
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def _target(rows: list[Row]) -> str:
    numbers = [number for row in rows if (number := _number(row["label"])) is not None]
    is_graded = all(number.is_integer() for number in numbers) and len(set(numbers)) <= MAX_GRADES
    return "classes" if is_graded or len(numbers) < len(rows) / 2 else "score"


def _scores(path: Path, rows: list[Row]) -> list:
    # A comma is a decimal mark, unless the file has points too, or it could always be one of thousands.
    with_comma = [row["label"] for row in rows if "," in row["label"]]
    is_unclear = any("." in row["label"] for row in rows) or all(
        re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", label) for label in with_comma
    )
    for row in rows:
        if _number(row["label"]) is None or (is_unclear and "," in row["label"]):
            raise UserError(f"{path}, line {row.line}: the label {row['label'][:40]!r} is not a number such as -0.25")
    return [_number(row["label"]) for row in rows]


def _classes(rows: list[Row]) -> list:
    """Labels that differ in case or spacing are one class, under its commonest spelling. So are 1 and 1.0."""
    numbers = (_number(row["label"]) for row in rows)
    labels = [
        " ".join(row["label"].split()) if n is None else f"{n:.15g}" for row, n in zip(rows, numbers, strict=True)
    ]
    spelling = {_plain(label): label for label, _ in reversed(Counter(labels).most_common())}
    return [spelling[_plain(label)] for label in labels]
