"""Risk types: the shipped ones, and those a user adds."""

import re
from pathlib import Path

import polars as pl

from riskassets.errors import UserError
from riskassets.risks.model import SHIPPED
from riskassets.spreadsheet import read_table

TAXONOMY_SCHEMA = dict.fromkeys(("risk_type", "risk_class", "risk_family", "definition"), pl.String)
MAX_TYPES = 1000


def type_name(name: str) -> str:
    """`China Tariffs` and `china_tariffs` are one type."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def read_taxonomy(path: Path) -> pl.DataFrame:
    """A table with `type` and `definition`, and optionally `class` and `family`."""
    types: dict[str, tuple[str, str | None, str | None, str]] = {}
    for row in read_table(path, required=("type", "definition"), optional=("class", "family")):
        name = type_name(row["type"])
        if not name or not row["definition"]:
            raise UserError(f"{path}, line {row.line}: a risk type needs a name and a definition")
        entry = (name, row["class"] or None, row["family"] or None, " ".join(row["definition"].split()))
        if types.setdefault(name, entry) != entry:
            raise UserError(f"{path}, line {row.line}: {name} is defined twice")
    if not 0 < len(types) <= MAX_TYPES:
        raise UserError(f"{path} has {len(types)} risk types; it needs from 1 to {MAX_TYPES}")
    return pl.DataFrame(list(types.values()), TAXONOMY_SCHEMA, orient="row")


def shipped_taxonomy() -> pl.DataFrame:
    return read_taxonomy(SHIPPED / "taxonomy.tsv")


def extended(taxonomy: pl.DataFrame, path: Path) -> pl.DataFrame:
    """`taxonomy` with the types of a file. A user's type given again takes its new definition."""
    added, shipped = read_taxonomy(path), shipped_taxonomy()
    for name, definition in added.join(shipped, on="risk_type").select("risk_type", "definition").iter_rows():
        if definition not in shipped["definition"]:
            raise UserError(f"{path}: {name} is a shipped risk type with another definition; give yours a new name")
    added = added.join(shipped, on="risk_type", how="anti", maintain_order="left")
    return pl.concat([taxonomy.join(added, on="risk_type", how="anti", maintain_order="left"), added])
