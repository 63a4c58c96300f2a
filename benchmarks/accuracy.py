"""Accuracy of a warehouse that holds both corpus folders.

usage: accuracy.py WAREHOUSE_FILE --shared DIR [--held-out]

Figures are for dev companies. --held-out reads the companies held out of train instead: tune on those.
"""

import argparse
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import polars as pl

from riskassets.api import classify
from riskassets.risks.counts import DISCLOSURE_EVIDENCE
from riskassets.training.labels import is_dev, is_held_out, of_companies, read_hashed_labels, sentence_hash

SENTENCES = """
    select regexp_extract(source_path, '[^/]+/[^/]+/[^/]+$') as path, cik, filing_year, text,
           coalesce(list(risk_type) filter (risk_type is not null), []) as found,
           coalesce(list(probability) filter (risk_type is not null), []) as probabilities
    from sentences join filings using (filing_id) left join risk_mentions using (filing_id, sentence_no)
    where role in ('caption', 'body') and list_contains($paths, path)
    group by path, cik, filing_year, sentence_no, text order by path, sentence_no
"""
DISCLOSED = """
    select regexp_extract(source_path, '[^/]+/[^/]+/[^/]+$') as path, risk_type,
           sum(round(probability * 1000)) >= 1000 * $evidence as disclosed
    from risk_mentions join filings using (filing_id) group by all
"""
# Consequences that are also types: the guide labels them only where they are the threat itself.
EFFECTS = {
    "litigation": "litigation|lawsuits",
    "reputation": "reputation",
    "stock_price": "(stock|share|market|trading) price",
}
NEW_SINCE_2019 = ["artificial_intelligence", "esg_expectations", "pandemic"]


def figures(rows: pl.DataFrame) -> str:
    hits = rows["found"].list.set_intersection(rows["types"]).list.len().sum()
    found, wanted = rows["found"].list.len().sum(), rows["types"].list.len().sum()
    f1 = 2 * hits / (found + wanted)
    return f"precision {hits / found:.3f}, recall {hits / wanted:.3f}, F1 {f1:.3f} ({len(rows):,})"


def matched(db: duckdb.DuckDBPyConnection, labels: pl.DataFrame) -> pl.DataFrame:
    """The labelled sentences that the warehouse cut the same way, with their mentions."""
    sentences = db.sql(SENTENCES, params={"paths": labels["path"].unique().to_list()}).pl()
    sentences = sentences.with_columns(hash=pl.Series([sentence_hash(text) for text in sentences["text"]]))
    once = sentences.unique(["path", "hash"], keep="last", maintain_order=True)
    return once.join(labels.select("path", "hash", "types"), on=["path", "hash"])


def error_kinds(rows: pl.DataFrame) -> None:
    print("sentences that list three or more risks:", figures(rows.filter(pl.col("types").list.len() >= 3)))
    print("sentences with one:", figures(rows.filter(pl.col("types").list.len() == 1)))
    none = rows.filter(pl.col("types").list.len() == 0)
    print(f"sentences with none, given one: {(none['found'].list.len() > 0).mean():.3f} ({len(none)})")
    taken = pl.concat(
        rows.filter(pl.col("text").str.contains(f"(?i){words}"), ~pl.col("types").list.contains(name))[
            "found"
        ].list.contains(name)
        for name, words in EFFECTS.items()
    )
    print(
        f"lawsuits, reputation or share price as a consequence, taken for the risk: {taken.mean():.3f} ({len(taken)})"
    )


def reliability(rows: pl.DataFrame) -> None:
    mentions = rows.filter(pl.col("found").list.len() > 0).explode("found", "probabilities")
    bands = mentions.group_by(band=(pl.col("probabilities") * 10).round() / 10).agg(
        mean=pl.mean("probabilities"), right=pl.col("types").list.contains(pl.col("found")).mean(), mentions=pl.len()
    )
    for _, mean, right, count in bands.sort("band").iter_rows():
        print(f"mentions at {mean:.2f}: {right:.2f} are right ({count})")


def by_type(rows: pl.DataFrame) -> None:
    found, wanted = (Counter(name for names in rows[column] for name in names) for column in ("found", "types"))
    hits = Counter(name for names in rows["found"].list.set_intersection(rows["types"]) for name in names)
    print("| Type | Labelled | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for name in sorted(wanted):
        precision, f1 = hits[name] / max(found[name], 1), 2 * hits[name] / (found[name] + wanted[name])
        print(f"| {name} | {wanted[name]} | {precision:.2f} | {hits[name] / wanted[name]:.2f} | {f1:.2f} |")


def disclosure(db: duckdb.DuckDBPyConnection, rows: pl.DataFrame, evidence: float) -> None:
    """A filing truly discloses a type when any of its sentences is labelled with it."""
    wanted = rows.group_by("path", "filing_year").agg(types=pl.col("types").explode().drop_nulls().unique())
    found = (
        db.sql(DISCLOSED, params={"evidence": evidence})
        .pl()
        .filter("disclosed")
        .group_by("path")
        .agg(found="risk_type")
    )
    filings = wanted.join(found, on="path", how="left").with_columns(pl.col("found").fill_null([]))
    old = filings.filter(pl.col("filing_year") < 2021)
    print(f"disclosure at {evidence}: {figures(filings)}; before 2021: {figures(old)}")


def old_filings(db: duckdb.DuckDBPyConnection, rows: pl.DataFrame) -> None:
    old = rows.filter(pl.col("filing_year") < 2021)
    print("whole filings from 2021:", figures(rows.filter(pl.col("filing_year") >= 2021)))
    print("whole filings before 2021:", figures(old))
    for name in NEW_SINCE_2019:
        found, wanted = old["found"].list.contains(name), old["types"].list.contains(name)
        query = (
            "select sum(disclosed::int), count(*) from company_risk_counts where filing_year < 2021 and risk_type = ?"
        )
        [(disclosing, filings)] = db.sql(query, params=[name]).fetchall()
        print(
            f"  {name}: {(found & ~wanted).sum()} false of {found.sum()} mentions; {disclosing} of {filings} disclose"
        )


def bank_headings(path: Path) -> None:
    """Each type stands for the class that the other banks' headings of that type mostly have."""
    headings = pl.read_csv(path)
    rows = list(zip(headings["bank"], classify(headings["heading"])["primary_type"], headings["label"], strict=True))
    right = 0
    for bank, own_type, label in rows:
        votes = defaultdict(Counter)
        for other_bank, other_type, other_label in rows:
            if other_bank != bank:
                votes[other_type][other_label] += 1
                votes["any"][other_label] += 1
        right += (votes[own_type] or votes["any"]).most_common(1)[0][0] == label
    print(f"bank headings, labelled by a person: accuracy {right / len(rows):.3f} ({len(rows)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse")
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--held-out", action="store_true")
    args = parser.parse_args()
    file = args.shared / "labels" / ("train.jsonl.gz" if args.held_out else "dev.jsonl.gz")
    rule = is_held_out if args.held_out else is_dev
    labels = pl.read_ndjson(file, infer_schema_length=None)
    labels = labels.with_columns(hash=pl.Series([sentence_hash(text) for text in labels["text"]]))
    with duckdb.connect(args.warehouse, read_only=True) as db:
        excerpts = matched(db, labels.filter(of_companies(labels, rule)))
        whole = matched(db, read_hashed_labels(Path(__file__).with_name("whole_filings.tsv")))
        whole = whole.filter(of_companies(whole, rule))
        print("excerpts:", figures(excerpts))
        error_kinds(excerpts)
        reliability(excerpts)
        old_filings(db, whole)
        for evidence in (0, 0.6, 0.7, 0.8, 0.9, 1.0) if args.held_out else (0, DISCLOSURE_EVIDENCE):
            disclosure(db, whole, evidence)
    if not args.held_out:
        bank_headings(args.shared / "data/bank_headings/bank_headings.csv")
        by_type(pl.concat([excerpts, whole]).unique(["path", "hash"], keep="first"))
        sys.stdout.flush()
        subprocess.run([sys.executable, args.shared / "score.py", args.warehouse, file], check=True)


if __name__ == "__main__":
    main()
