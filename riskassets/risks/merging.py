"""Types that filings do not tell apart: proposals to merge them, and the merges that a person approves."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from riskassets.atomic import write_atomically
from riskassets.errors import UserError
from riskassets.risks.keywords import KeywordScores
from riskassets.risks.taxonomy import type_name
from riskassets.risks.verdicts import ANSWERS
from riskassets.spreadsheet import read_table

PROPOSALS_SCHEMA = dict.fromkeys(("type", "merge_into", "correlation", "approved"), pl.String)
MIN_CORRELATION = 0.9
MIN_SENTENCES = 30


def propose_merges(types: list[str], scores: KeywordScores, fixed: Collection[str]) -> pl.DataFrame:
    """Each type into the earlier or `fixed` one whose keyword scores follow its own most closely, if very closely."""
    rows = []
    if len(scores) >= MIN_SENTENCES and len(types) > 1:
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations = np.atleast_2d(np.nan_to_num(np.corrcoef(scores.T)))
        is_fixed = np.isin(types, list(fixed))
        for column in np.flatnonzero(~is_fixed):
            closeness = np.where(is_fixed | (np.arange(len(types)) < column), correlations[column], 0)
            if closeness.max() >= MIN_CORRELATION:
                rows.append((types[column], types[closeness.argmax()], f"{closeness.max():.2f}", None))
    return pl.DataFrame(rows, PROPOSALS_SCHEMA, orient="row").sort("correlation", descending=True, maintain_order=True)


def save_proposals(proposals: pl.DataFrame, path: Path) -> int:
    """Returns how many are undecided. Lines that a person has answered stay, and so does a file in mid-edit."""
    try:
        rows = read_table(path, ("type", "merge_into", "approved"), ("correlation",)) if path.exists() else []
    except UserError:
        return len(proposals)
    cells = [[row[column] or None for column in PROPOSALS_SCHEMA] for row in rows if row["approved"]]
    decided = pl.DataFrame(cells, PROPOSALS_SCHEMA, orient="row")
    undecided = proposals.join(decided, on=["type", "merge_into"], how="anti", maintain_order="left")
    write_atomically(path, pl.concat([decided, undecided]).write_csv().encode())
    return len(undecided)


def read_merges(path: Path, merges: dict[str, str], types: Collection[str], fixed: Collection[str]) -> dict[str, str]:
    """`merges` with those that the file approves, and without those that it refuses."""
    merges, approved = dict(merges), set()
    for row in read_table(path, ("type", "merge_into", "approved")):
        where, name, target = f"{path}, line {row.line}", type_name(row["type"]), type_name(row["merge_into"])
        if (answer := ANSWERS.get(row["approved"].casefold())) is None and row["approved"]:
            raise UserError(f"{where}: approved is {row['approved']!r}, not yes, no or empty")
        if answer is False and merges.get(name) == target:
            del merges[name]
        if not answer:
            continue
        if unknown := [one for one in (name, target) if one not in types]:
            raise UserError(f"{where}: {unknown[0]!r} is not a risk type")
        if name in fixed:
            raise UserError(f"{where}: {name} is a shipped type, which stays; merge yours into it")
        if name in approved and merges[name] != target:
            raise UserError(f"{where}: an earlier line merges {name} into {merges[name]}")
        merges.pop(name, None)
        if merged_name(target, merges) == name:
            raise UserError(f"{where}: this would merge {name} into itself")
        merges[name] = target
        approved.add(name)
    return merges


def merged_name(name: str, merges: dict[str, str]) -> str:
    while name in merges:
        name = merges[name]
    return name


def merged_types(taxonomy: pl.DataFrame, merges: dict[str, str], fixed: Collection[str]) -> pl.DataFrame:
    """A type that takes others in takes their definitions too, unless it is `fixed`."""
    definitions = dict(taxonomy.select("risk_type", "definition").iter_rows())
    for name in sorted(merges):
        if (target := merged_name(name, merges)) not in fixed:
            definitions[target] += f" | or: {definitions[name]}"
    merged = taxonomy.with_columns(definition=pl.Series(list(definitions.values())))
    return merged.filter(~pl.col("risk_type").is_in(list(merges)))
