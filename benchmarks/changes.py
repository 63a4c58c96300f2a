"""Scores risk_changes on real filings with known edits.

usage: python benchmarks/changes.py WAREHOUSE [--year 2024] [--filings 150]

Each filing's risk factors are written out as HTML twice, as they are and edited, and both go through the reader. The
edits: one factor added from another company, one removed, one reworded, every year moved on by one, and all shuffled.
A second trial also splits one factor and merges two. Rewording replaces a fifth of the words, the caption's included,
drops a sentence and adds one from another company.
"""

import argparse
import html
import random
import re
from collections import Counter
from pathlib import Path

import duckdb
import polars as pl

from riskassets.analysis.changes import find_changes
from riskassets.sections import extract_section
from riskassets.sections.tables import sections_table, sentences_table

Factor = list[str]  # its caption, then the sentences of its body
KINDS = ("added", "removed", "reworded", "unchanged")
FACTORS = """
    select filing_id, list_prepend(any_value(caption), list(text order by sentence_no)) as factor
    from sentences join risk_factors using (filing_id, factor_no) join filings using (filing_id)
    where counted and filing_year = ? and role = 'body' and caption <> ''
    group by filing_id, factor_no order by filing_id, factor_no
"""


def document(factors: list[Factor]) -> bytes:
    text = "".join(f"<p><b>{html.escape(f[0])}</b></p><p>{html.escape(' '.join(f[1:]))}</p>" for f in factors)
    return f"<html><p><b>Item 1A. Risk Factors</b></p>{text}<p><b>Item 2. Properties</b></p><p>None.</p>".encode()


def edited(factors: list[Factor], other: list[Factor], regroup: bool, rng: random.Random) -> tuple[list, Counter]:
    later = [[re.sub(r"\b20[12]\d\b", lambda year: str(int(year[0]) + 1), text) for text in f] for f in factors]
    rng.shuffle(later)
    later.pop()
    words = re.findall(r"\b[a-z]+\b", " ".join(text for factor in other for text in factor))
    target = later.pop()
    if len(target) > 3:
        del target[rng.randrange(1, len(target))]
    reworded = [re.sub(r"\b[a-z]+\b", lambda w: rng.choice(words) if rng.random() < 0.2 else w[0], t) for t in target]
    new = [rng.choice(other), [*reworded, rng.choice(other)[-1]]]
    if regroup:
        whole = later.pop(rng.choice([place for place, factor in enumerate(later) if len(factor) > 4]))
        half = 1 + len(whole) // 2
        new += [whole[:half], ["Other events could also harm us.", *whole[half:]], later.pop() + later.pop()[1:]]
    expected = Counter(added=1, removed=1, reworded=5 if regroup else 1, unchanged=len(later))
    return rng.sample(later + new, len(later + new)), expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--year", type=int, default=2024)
    parser.add_argument("--filings", type=int, default=150)
    options, rng = parser.parse_args(), random.Random(0)
    with duckdb.connect(options.warehouse / "riskassets.duckdb", read_only=True) as db:
        filings = db.sql(FACTORS, params=[options.year]).pl().group_by("filing_id", maintain_order=True).agg("factor")
    usable = [factors for factors in filings["factor"].to_list() if sum(len(f) > 4 for f in factors) >= 6]
    chosen = rng.sample(usable, min(options.filings, len(usable)))
    pair = pl.DataFrame({"cik": 1, "filing_id": "new", "previous_filing_id": "old"})
    for trial, regroup in (("add, remove, reword, shuffle", False), ("the same, with a split and a merge", True)):
        right = []
        for place, factors in enumerate(chosen):
            later, expected = edited(factors, chosen[place - 1], regroup, rng)
            both = [(name, extract_section(document(f), "filing")) for name, f in (("old", factors), ("new", later))]
            found = Counter(find_changes(pair, sentences_table(sections_table(both)))["change"])
            right.append([found[kind] == expected[kind] for kind in KINDS])
        counts, whole = sum(map(sum, right)) / (4 * len(right)), sum(map(all, right))
        print(f"{trial}: {counts:.1%} of counts right; all four in {whole} of {len(right)} filings")


if __name__ == "__main__":
    main()
