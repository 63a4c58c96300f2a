"""Matching each risk factor with those of the company's previous filing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskassets.analysis.wording import STOCK_WORDS, without_figures
from riskassets.risks.context import COUNTED_ROLES

SAME_SUBJECT = 0.28  # the likeness at which two factors without a better match are one, reworded
CARRIED_OVER = 0.35  # the share of a factor's phrases that makes it a part of another
CAPTION_WEIGHT = 0.6  # a caption is short, so a like one says less than a like body
MAX_DAYS_APART = 456  # fifteen months: no annual report fits between two filings that close
STEM_LETTERS = 6
CHANGES_SCHEMA = pl.Schema(
    {
        "filing_id": pl.String(),
        "change": pl.String(),
        "factor_no": pl.Int32(),
        "previous_factor_no": pl.Int32(),
        "similarity": pl.Float64(),
    }
)

Hashes = NDArray[np.uint64]
Matrix = NDArray[np.floating]


@dataclass(frozen=True)
class Factor:
    number: int
    wording: int  # the same for factors that differ only in dates, numbers, spacing and typography
    stems: Hashes  # in order, without stock words
    caption_stems: int  # how many of them are the caption's


def filing_pairs(filings: pl.DataFrame, year: int) -> pl.DataFrame:
    """The counted filings of `year` that can be compared, each with its `previous_filing_id`.

    Both must have been read, with no annual report between them. Filing in December and then in January skips a year.
    """
    counted = filings.filter("counted").sort("filing_year")
    before = counted.filter(pl.col("filing_year") < year).unique("cik", keep="last")
    days = (pl.col("filing_date") - pl.col("filing_date_before")).dt.total_days()
    return (
        counted.filter(filing_year=year, section_status="found")
        .join(before.filter(section_status="found"), on="cik", suffix="_before")
        .filter((pl.col("filing_year_before") == year - 1) | (days <= MAX_DAYS_APART))
        .select("cik", "filing_year", "filing_id", previous_filing_id="filing_id_before")
        .sort("cik")
    )


def find_changes(pairs: pl.DataFrame, sentences: pl.DataFrame) -> pl.DataFrame:
    """The rows of `risk_changes` for `filing_pairs`. `sentences` holds both filings of each."""
    factors = _factors(sentences)
    rows = [
        (filing, *row)
        for filing, previous in pairs.select("filing_id", "previous_filing_id").iter_rows()
        for row in _compare(factors.get(filing, []), factors.get(previous, []))
    ]

    def shared(column: str) -> pl.Expr:
        return pl.col(column).is_not_null() & (pl.len().over("filing_id", column) > 1)

    changes = pl.DataFrame(rows, CHANGES_SCHEMA, orient="row").with_columns(
        regrouped=pl.when(shared("previous_factor_no"))
        .then(pl.lit("split"))
        .when(shared("factor_no"))
        .then(pl.lit("merged"))
    )
    return pairs.join(changes, on="filing_id").sort("cik", "factor_no", "previous_factor_no", nulls_last=True)


def _factors(sentences: pl.DataFrame) -> dict[str, list[Factor]]:
    text, key = pl.col("text"), ("filing_id", "factor_no")
    parts = (
        sentences.filter(pl.col("role").is_in(COUNTED_ROLES))
        .group_by(*key, "role", maintain_order=True)
        .agg(text.str.join(" "))
        .with_columns(without_figures(text))
    )
    factors = parts.group_by(key, maintain_order=True).agg(
        text.str.join(" "), caption_words=(text.str.count_matches(" ", literal=True) + 1).filter(role="caption").sum()
    )
    words = factors["text"].str.split(" ")
    stems = words.explode().str.head(STEM_LETTERS).hash().to_numpy()
    stock = pl.Series(["", *STOCK_WORDS]).str.head(STEM_LETTERS).hash()
    telling = ~pl.Series(stems).is_in(stock.implode()).to_numpy()
    wordings = factors["text"].str.replace_all(" ", "", literal=True).hash()
    by_filing: dict[str, list[Factor]] = {}
    start = 0
    for (filing, number, caption_words), wording, length in zip(
        factors.drop("text").iter_rows(), wordings, words.list.len(), strict=True
    ):
        keep = telling[start : start + length]
        factor = Factor(number, wording, stems[start : start + length][keep], int(keep[:caption_words].sum()))
        by_filing.setdefault(filing, []).append(factor)
        start += length
    return by_filing


def _compare(now: list[Factor], before: list[Factor]) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = []
    new, old = dict(enumerate(now)), dict(enumerate(before))
    for i, factor in enumerate(now):
        if (j := next((j for j, other in old.items() if other.wording == factor.wording), None)) is not None:
            rows.append(("unchanged", new.pop(i).number, old.pop(j).number, 1.0))
    if new and old:
        changed = np.ix_(list(new), list(old))
        whole = _cosines([f.stems for f in now], [f.stems for f in before])[changed]
        captions = _cosines(*([f.stems[: f.caption_stems] for f in side] for side in (now, before)))[changed]
        places = list(new), list(old)
        likeness = np.maximum(whole, CAPTION_WEIGHT * captions)
        for i, j in _links(likeness, *_carried_over(list(new.values()), list(old.values()))):
            similarity = min(round(float(whole[i, j]), 3), 0.999)
            i, j = places[0][i], places[1][j]
            rows.append(("reworded", now[i].number, before[j].number, similarity))
            new.pop(i, None)
            old.pop(j, None)
    rows += [("added", factor.number, None, None) for factor in new.values()]
    return rows + [("removed", None, factor.number, None) for factor in old.values()]


def _links(likeness: Matrix, of_new: Matrix, of_old: Matrix) -> list[tuple[int, int]]:
    """The strongest first. A factor that is taken takes another only if that one's text is carried over in it."""
    strength = np.maximum(likeness, np.maximum(of_new, of_old))
    candidates = zip(*np.nonzero(strength >= SAME_SUBJECT), strict=True)
    links, taken_new, taken_old = [], set(), set()
    for i, j in sorted(candidates, key=lambda pair: -strength[pair] - likeness[pair]):
        if (i not in taken_new and (j not in taken_old or of_new[i, j] >= CARRIED_OVER)) or (
            j not in taken_old and of_old[i, j] >= CARRIED_OVER
        ):
            links.append((i, j))
            taken_new.add(i)
            taken_old.add(j)
    return links


def _owners(groups: list[Hashes]) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def _cosines(now: list[Hashes], before: list[Hashes]) -> Matrix:
    """TF-IDF within the two filings, so that the company's own stock phrases count for little."""
    texts = now + before
    vocabulary, columns = np.unique(np.concatenate(texts), return_inverse=True)
    cells = np.bincount(_owners(texts) * len(vocabulary) + columns, minlength=len(texts) * len(vocabulary))
    vectors = np.sqrt(cells.reshape(len(texts), len(vocabulary)), dtype=np.float32)
    vectors *= np.log1p(len(texts) / np.count_nonzero(vectors, axis=0), dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return vectors[: len(now)] @ vectors[len(now) :].T


def _carried_over(now: list[Factor], before: list[Factor]) -> tuple[Matrix, Matrix]:
    """The phrases that each two factors share, over the new one's and over the old one's."""
    (phrases, owners), (old_phrases, old_owners) = _own_phrases(now), _own_phrases(before)
    _, here, there = np.intersect1d(phrases, old_phrases, assume_unique=True, return_indices=True)
    shared = np.zeros((len(now), len(before)))
    np.add.at(shared, (owners[here], old_owners[there]), 1)
    # A phrase or two in common is chance, however short the factor.
    sizes, old_sizes = (np.bincount(o, minlength=n).clip(8) for o, n in ((owners, len(now)), (old_owners, len(before))))
    return shared / sizes[:, None], shared / old_sizes


def _own_phrases(factors: list[Factor]) -> tuple[Hashes, NDArray[np.intp]]:
    """The runs of three stems that occur in one factor alone, each with that factor's place."""
    stems, owners = np.concatenate([f.stems for f in factors]), _owners([f.stems for f in factors])
    within = owners[:-2] == owners[2:]
    phrases, owners = (stems[:-2] * 9 + stems[1:-1] * 3 + stems[2:])[within], owners[2:][within]
    distinct, first, inverse = np.unique(phrases, return_index=True, return_inverse=True)
    own = np.ones(len(distinct), bool)
    own[inverse[owners != owners[first][inverse]]] = False
    return distinct[own], owners[first][own]
