"""The methods of discovery in one table, and whether a type that is left out of the taxonomy comes back as emerging.

usage: discovery.py WAREHOUSE --labels FILE [--run "METHOD OPTIONS"]... [--labelled N] [--twice] [--general]
                    [--without TYPE]

It changes WAREHOUSE, so give it a copy. It runs each method as a user does, on the filings of 2021 to 2024; by default
all five, or lda and bertopic if RISKASSETS_LLM_MODEL names no LLM. No method is given a label.

--labelled N  runs them on a file of N of the labelled risk factors instead, which a slow LLM can read in full.
--twice       runs each again, and says whether the topics are the same.
--general     adds bertopic on the half of the embedding that imitates a general encoder.
--without     takes TYPE out of the taxonomy, and lists the emerging risks of 2024 before and after.
"""

import argparse
import json
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl
from measuring import RISKASSETS, measure
from sklearn.metrics import adjusted_mutual_info_score

from riskassets.discovery import bertopic
from riskassets.discovery.methods import METHODS
from riskassets.discovery.shape import Tools
from riskassets.discovery.texts import Texts, unit
from riskassets.discovery.words import coherence
from riskassets.llm import Endpoint
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.steps.workers import progress
from riskassets.store.factors import risk_factor_texts
from riskassets.store.warehouse import Warehouse

FIRST_YEAR, LAST_YEAR = 2021, 2024
GENERAL_SIZE, COHERENCE_TEXTS = 128, 20_000
EMERGING = """
    select method, rank, label, companies_before, companies, companies_compared, coverage, score
    from emerging_risks where filing_year = ? and rank <= 5 order by method, rank
"""


def labelled_factors(warehouse: Warehouse, texts: Texts, file: Path) -> pl.DataFrame:
    """The risk factors that start with a labelled caption, with its `primary_type`."""

    def key(path: str, text: str) -> list[pl.Expr]:
        start = pl.col(text).str.to_lowercase().str.replace_all("[^a-z]", "").str.slice(0, 60)
        return [pl.col(path).str.extract(r"([^/]+/[^/]+/[^/]+)$").alias("file"), start.alias("start")]

    labels = pl.read_ndjson(file, infer_schema_length=None).drop_nulls("primary_type")
    labels = labels.select(*key("path", "text"), "primary_type").unique(["file", "start"], keep="first")
    factors = texts.sample(None, 0).table.join(warehouse.filings(), "filing_id", maintain_order="left")
    return factors.with_columns(key("source_path", "caption")).join(labels, ["file", "start"], maintain_order="left")


def agreement(assigned: pl.DataFrame, labelled: pl.DataFrame) -> str:
    """Outliers count as one topic."""
    both = labelled.join(assigned, "text_id")
    if len(both) < 2:
        return f"too few ({len(both)})"
    return f"{adjusted_mutual_info_score(both['primary_type'], both['topic_no'].fill_null(0)):.3f} ({len(both):,})"


def results(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    if (of_file := folder / "text_topics.csv").exists():
        assigned = pl.read_csv(of_file, infer_schema=False).with_columns(text_id="id")
    else:
        assigned = pl.read_csv(folder / "factor_topics.csv", infer_schema=False)
        assigned = assigned.with_columns(text_id=pl.format("{}:{}", "filing_id", "factor_no"))
    topics = pl.read_csv(folder / "topics.csv").filter(pl.col("size") > 0)
    return topics, assigned.select("text_id", pl.col("topic_no").cast(pl.Int64, strict=False))


def row(name: str, words: pl.Series, assigned: pl.DataFrame, labelled: pl.DataFrame, reference: pl.Series) -> str:
    outliers = assigned["topic_no"].null_count() / len(assigned)
    quality = f"{coherence(words.to_list(), reference):.3f} | {agreement(assigned, labelled)}"
    return f"| {name} | {len(assigned):,} | {len(words)} | {outliers:.0%} | {quality} |"


def show_emerging(warehouse: Warehouse, title: str) -> None:
    with duckdb.connect(warehouse.database, read_only=True) as db:
        print(title, *db.sql(EMERGING, params=[LAST_YEAR]).fetchall(), sep="\n  ", flush=True)


def main(args: argparse.Namespace, scratch: Path) -> None:
    warehouse, where = Warehouse(args.warehouse), ["--warehouse", args.warehouse]
    texts = risk_factor_texts(warehouse, FIRST_YEAR, LAST_YEAR)
    labelled = labelled_factors(warehouse, texts, args.labels).head(args.labelled or len(texts))
    reference = texts.distinct(0).table["text"].head(COHERENCE_TEXTS)
    source = ["--first-year", FIRST_YEAR, "--last-year", LAST_YEAR]
    if args.labelled:
        labelled.select("caption", "text", id="text_id").write_csv(scratch / "texts.csv")
        source = ["--texts", scratch / "texts.csv"]
    has_llm = bool(Endpoint.from_environment())
    print("| Method | Texts | Topics | Outliers | Coherence | AMI (labelled) | Seconds | CPU-seconds | GB | Tokens |")
    print("|---" * 10 + "|")
    for run in args.run or [method.name for method in METHODS if has_llm or method.llm != "needed"]:
        command = [RISKASSETS, "discover", *shlex.split(run), *source, *where, "--output", scratch / "results"]
        cost, (topics, assigned) = measure(*command), results(scratch / "results")
        tokens = json.loads((scratch / "results/run.json").read_bytes())["llm"]["tokens"]
        quality = row(run, topics["words"].str.split(", "), assigned, labelled, reference)
        print(f"{quality} {cost.wall:.0f} | {cost.cpu:.0f} | {cost.gigabytes:.1f} | {tokens:,} |", flush=True)
        if args.twice:
            measure(*command)
            again, assigned_again = results(scratch / "results")
            print("  again:", "the same" if again.equals(topics) and assigned_again.equals(assigned) else "DIFFERENT")
    if args.general:
        half = replace(texts, embedder=lambda rows: unit(texts.embedder(rows)[:, -GENERAL_SIZE:]))
        found = bertopic.discover(half, Tools(0, None, shipped_taxonomy(), progress), None, None, "linkage")
        assigned = found.assignments.select("text_id", "topic_no")
        print(row("bertopic, general half", found.topics["words"], assigned, labelled, reference) + " |" * 4)
    if args.without:
        show_emerging(warehouse, f"Emerging in {LAST_YEAR}:")
        shipped_taxonomy().filter(pl.col("risk_type") != args.without).write_csv(scratch / "taxonomy.csv")
        measure(RISKASSETS, "calibrate", "--replace", "--no-llm", "--taxonomy", scratch / "taxonomy.csv", *where)
        show_emerging(warehouse, f"Without {args.without}:")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--run", action="append")
    parser.add_argument("--labelled", type=int)
    parser.add_argument("--twice", action="store_true")
    parser.add_argument("--general", action="store_true")
    parser.add_argument("--without")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
