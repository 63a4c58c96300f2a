"""Risk types: the shipped ones, and those a user adds."""

import re
from collections import defaultdict
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import polars as pl

from riskassets.errors import UserError
from riskassets.risks.model import SHIPPED

TAXONOMY_SCHEMA = dict.fromkeys(("risk_type", "risk_class", "risk_family", "definition"), pl.String)
MAX_TYPES = 1000
MAX_DEFINITION_CHARACTERS = 4000
SHIPPED_TAXONOMY = SHIPPED / "taxonomy.tsv"


def type_name(name: str) -> str:
    """`China Tariffs` and `china_tariffs` are one type."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", name).casefold()).strip("_")


def read_taxonomy(path: Path) -> pl.DataFrame:
    """The types of a file. Either all have a definition, or none has, and then it is null.

    A name that stands in two groups takes its group's name in front.
    """
    from riskassets.risks.taxonomy_files import read_entries

    entries = list(islice(read_entries(path), MAX_TYPES + 1))
    if len(entries) > MAX_TYPES:
        raise UserError(f"{path} has more risk types than the limit of {MAX_TYPES}")
    if not any(entry.name for entry in entries):
        raise UserError(f"{path} has no risk types; it needs a header with type and definition, and a row for each")
    defined, groups = any(entry.definition for entry in entries), defaultdict(set)
    for entry in entries:
        groups[type_name(entry.name)].add(type_name(entry.family or entry.risk_class))
    types: dict[str, tuple[str | None, ...]] = {}
    for line, given, risk_class, family, definition in entries:
        if not (name := type_name(given)) or (defined and not definition):
            raise UserError(f"{path}, line {line}: a risk type needs a name and a definition")
        if len(definition) > MAX_DEFINITION_CHARACTERS:
            raise UserError(f"{path}, line {line}: a definition has at most {MAX_DEFINITION_CHARACTERS} characters")
        if len(groups[name]) > 1:
            name = type_name(f"{family or risk_class} {name}")
        row = (name, risk_class or None, family or None, definition or None)
        if types.setdefault(name, row) != row:
            raise UserError(f"{path}, line {line}: {name} is defined twice")
    return pl.DataFrame(list(types.values()), TAXONOMY_SCHEMA, orient="row")


def shipped_taxonomy() -> pl.DataFrame:
    return read_taxonomy(SHIPPED_TAXONOMY)


def with_definitions(types: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A type that has only a name is the `known` type of that name, or is defined by its name and its family."""
    name, group = pl.col("risk_type"), pl.coalesce("risk_family", "risk_class")
    definition = pl.coalesce(
        "definition",
        name.replace_strict(known["risk_type"], known["definition"], default=None, return_dtype=pl.String),
        pl.concat_str(name.str.replace_all("_", " "), " (" + group + ")", ignore_nulls=True),
    )
    return types.with_columns(definition=definition)


def extended(taxonomy: pl.DataFrame, added: pl.DataFrame, fixed: pl.DataFrame, source: Path) -> pl.DataFrame:
    """`taxonomy` with `added`. A type given again takes its new definition, unless it is one of `fixed`."""
    for name, definition, own in added.join(fixed, on="risk_type")[
        "risk_type", "definition", "definition_right"
    ].rows():
        if definition != own:
            raise UserError(
                f"{source}: {name} is a shipped risk type with another definition; give yours a new name, "
                "or use --replace"
            )
    added = added.join(fixed, on="risk_type", how="anti", maintain_order="left")
    competing = taxonomy.filter("competes")["risk_type"].to_list()
    kept = taxonomy.join(added, on="risk_type", how="anti", maintain_order="left")
    return pl.concat([kept, added.with_columns(competes=pl.col("risk_type").is_in(competing))])
