"""Scores similar_filings against TF-IDF: the share of a filing's five nearest that are in its two-digit SIC group.

usage: python benchmarks/peers.py WAREHOUSE [--year 2024]

It scores the year's plain-text sections that have a SIC code, among themselves. Then it scores the published table, in
which a neighbour without a code is a miss. TF-IDF is scikit-learn's, with sublinear counts and without English stop
words, on the same filings. The method's settings were chosen on the sections of 2022 and 2023.
"""

import argparse
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from riskassets.analysis.peers import nearest_filings
from riskassets.store import analyses
from riskassets.store.warehouse import Warehouse


def score(neighbours: pl.DataFrame, filings: pl.DataFrame) -> float:
    groups = filings.select("filing_id", group=pl.col("sic") // 100)
    pairs = neighbours.filter(pl.col("rank") <= 5).join(groups.drop_nulls(), on="filing_id")
    pairs = pairs.join(groups, left_on="similar_filing_id", right_on="filing_id")
    return pairs.select(pl.col("group").eq_missing(pl.col("group_right")).mean()).item()


def tf_idf(texts: pl.DataFrame) -> pl.DataFrame:
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(texts["text"])
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, -1)
    ids, nearest = texts["filing_id"], np.argsort(-cosines)[:, :5]
    own = np.repeat(np.arange(len(ids)), 5)
    return pl.DataFrame({"filing_id": ids[own], "similar_filing_id": ids[nearest.ravel()], "rank": 1})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--year", type=int, default=2024)
    options = parser.parse_args()
    warehouse = Warehouse(options.warehouse)
    year, release = warehouse.year(options.year), warehouse.releases()[options.year]
    filings = year.scan(release, "counted_filings").filter(section_status="found").collect()
    texts = year.scan(release, "sentences").group_by("filing_id").agg(pl.col("text").str.join(" ")).collect()
    folder = analyses.folder(warehouse, options.year)
    described = folder.scan(folder.snapshot("similar_filings"), "descriptions").collect()
    sections = filings.filter(content="item_1a").drop_nulls("sic").sort("filing_id").unique("cik", keep="last")
    with duckdb.connect(warehouse.database, read_only=True) as db:
        published = db.sql("from similar_filings").pl()
    for name, among, neighbours in (
        ("sections", sections, nearest_filings(described.join(sections, on="filing_id", how="semi"))),
        ("published", filings.filter("counted"), published),
    ):
        ours, theirs = score(neighbours, among), score(tf_idf(texts.join(among, on="filing_id", how="semi")), among)
        print(f"{name}, {len(among)} filings: {ours:.3f}; TF-IDF {theirs:.3f}; {ours / theirs:.2f} times")


if __name__ == "__main__":
    main()
