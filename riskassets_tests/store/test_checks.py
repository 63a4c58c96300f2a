"""Faults are put into a stored shard, and the rest of the year is then run for real."""

import polars as pl
import pytest

from riskassets.steps import yearly
from riskassets.store.checks import CHECKS, Candidate
from riskassets.store.snapshots import RELEASE
from riskassets.store.warehouse import Warehouse
from riskassets_tests.running import CYBER, RATES, TARIFFS, counts, query, riskassets, ten_k, write_folder


@pytest.mark.parametrize(
    ("asset", "damage", "failing"),
    [
        ("sections", lambda rows: rows.slice(1), "no_lost_rows"),
        ("sentences", lambda rows: pl.concat([rows, rows.head(1)]), "expectations"),
        ("sentences", lambda rows: rows.with_columns(role=pl.lit("footer")), "expectations"),
        ("sentences", lambda rows: rows.filter(pl.col("paragraph_no") != 3), "no_lost_rows"),
        ("embeddings", lambda rows: rows.slice(1), "no_lost_rows"),
        ("risk_mentions", lambda rows: rows.with_columns(probability=1.5), "expectations"),
        ("risk_mentions", lambda rows: rows.with_columns(pl.col("sentence_no") + 999), "sentences_exist"),
        ("risk_factors", lambda rows: rows.slice(1), "no_lost_rows"),
        ("counted_filings", lambda rows: rows.drop("words"), "expectations"),
        ("counted_filings", lambda rows: rows.with_columns(counted=pl.col("cik") % 2 == 0), "one_for_each_company"),
        (RELEASE, lambda rows: rows.filter(pl.col("sentences") > 0), "no_lost_rows"),
        (RELEASE, lambda rows: rows.with_columns(pl.col("sentences") * 2), "counts_equal_mentions"),
    ],
)
def test_each_check_sees_its_fault(warehouse, asset, damage, failing):
    opened = Warehouse(warehouse)
    release = opened.releases()[2024]
    path = opened.year(2024).paths(release, asset)[0]
    damage(pl.read_parquet(path.read_bytes())).write_parquet(path)
    results = [check.run(asset, Candidate(opened, 2024, release)) for check in CHECKS[asset]]
    assert [result.check_name for result in results if not result.passed and result.severity == "error"] == [failing]


def test_a_year_that_fails_keeps_its_last_good_data_and_the_others_go_on(tmp_path, monkeypatch):
    option = ("--warehouse", warehouse := tmp_path / "w")
    riskassets("run", "--filings", write_folder(tmp_path / "a", {(1, 2022): ten_k(CYBER)}), *option)
    good, count = counts(warehouse), yearly.count_risks
    more = write_folder(tmp_path / "b", {(2, 2022): ten_k(RATES), (3, 2023): ten_k(TARIFFS)})
    with monkeypatch.context() as patch:
        lossy = ~pl.col("filing_id").str.starts_with("2_")
        patch.setattr(yearly, "count_risks", lambda *tables: count(*tables).filter(lossy))
        outcome = riskassets("run", "--filings", more, *option)
    assert outcome.status == 1 and "2022 is held back" in outcome.err and "no_lost_rows" in outcome.err
    assert [row for row in counts(warehouse) if row[1] == 2022] == good
    assert query(warehouse, "select cik from filings order by cik") == [(1,), (3,)]
    assert query(warehouse, "select distinct filing_year, passed from check_results where held_back") == [(2022, False)]

    assert riskassets("run", *option).status == 0
    assert query(warehouse, "select distinct cik from company_risk_counts order by cik") == [(1,), (2,), (3,)]
    assert query(warehouse, "from check_results where held_back") == []


def test_an_implausible_shift_warns_and_blocks_nothing(tmp_path):
    documents = {(cik, year): ten_k(risk) for cik in range(1, 11) for year, risk in ((2022, CYBER), (2023, RATES))}
    outcome = riskassets("run", "--filings", write_folder(tmp_path / "in", documents), "--warehouse", tmp_path / "w")
    assert outcome.status == 0 and "Warning for 2023" in outcome.out
    failed = query(tmp_path / "w", "select filing_year, check_name from check_results where not passed")
    assert failed == [(2023, "plausible_shift")] and len(counts(tmp_path / "w")) == 20 * 80
