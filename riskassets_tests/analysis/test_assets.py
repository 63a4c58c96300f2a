"""Changes and peers in a warehouse: always in step with the years, and redone only where those changed."""

import pytest

from riskassets.errors import UserError
from riskassets.steps import analysing
from riskassets.store.publish import publish
from riskassets.store.warehouse import Warehouse
from riskassets_tests.defs.test_definitions import execute
from riskassets_tests.running import CYBER, RATES, TARIFFS, query, riskassets, ten_k, write_folder

CHANGES = "select cik, filing_year, change from risk_changes order by all"


def test_a_backfill_of_an_earlier_year_updates_the_later_one(tmp_path):
    documents = {(1, 2022): ten_k(CYBER, RATES), (1, 2023): ten_k(TARIFFS, CYBER)}
    documents |= {(2, 2022): "unreadable", (2, 2023): ten_k(RATES), (3, 2022): ten_k(RATES), (3, 2023): "unreadable"}
    folder, warehouse = write_folder(tmp_path / "in", documents), tmp_path / "w"
    execute("daily", warehouse, "2023", filings={"folder": str(folder)})
    assert query(warehouse, CHANGES) == []

    execute("backfill", warehouse, "2022")
    with pytest.raises(UserError, match="risk_changes of 2022 is missing or out of date"):
        publish(Warehouse(warehouse))
    execute("publish", warehouse, selection=["duckdb_file"])
    assert query(warehouse, CHANGES) == [(1, 2023, "added"), (1, 2023, "removed"), (1, 2023, "unchanged")]


def test_a_new_company_leaves_what_is_stored_of_the_others(tmp_path):
    option = ("--warehouse", warehouse := tmp_path / "w")
    first = {(1, 2022): ten_k(CYBER), (1, 2023): ten_k(CYBER), (2, 2023): ten_k(RATES)}
    riskassets("run", "--filings", write_folder(tmp_path / "a", first), *option)
    kept = [*warehouse.glob("analysis/*/risk_changes/*"), *warehouse.glob("analysis/*/descriptions/*")]
    written = [path.stat().st_mtime_ns for path in kept]
    riskassets("run", "--filings", write_folder(tmp_path / "b", {(3, 2023): ten_k(CYBER)}), *option)
    assert kept and [path.stat().st_mtime_ns for path in kept] == written
    nearest = """select a.cik, b.cik from similar_filings s join filings a using (filing_id)
        join filings b on b.filing_id = s.similar_filing_id where rank = 1 and a.cik <> 2 order by all"""
    assert query(warehouse, nearest) == [(1, 3), (3, 1)]

    riskassets("sources", "remove", "--company", "1", *option)
    assert query(warehouse, CHANGES) == [] and not (warehouse / "analysis/2022").exists()
    assert query(warehouse, "select count(*) from similar_filings") == [(2,)]


def test_an_analysis_that_fails_its_check_is_not_published(warehouse, monkeypatch):
    before, rank = query(warehouse, "from publication"), analysing.nearest_filings
    (warehouse / "analysis/2024/similar_filings.json").unlink()
    (warehouse / "published.json").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(analysing, "nearest_filings", lambda described: rank(described).slice(1))
        outcome = riskassets("run", "--warehouse", warehouse)
    assert outcome.status == 1 and "similar_filings of 2024 failed no_lost_rows" in outcome.err
    assert query(warehouse, "from publication") == before
    assert riskassets("run", "--warehouse", warehouse).status == 0


def test_the_samples_chip_makers_are_each_others_nearest(sample_warehouse):
    sql = """select a.cik % 10, b.cik % 10 from similar_filings s join filings a using (filing_id)
        join filings b on b.filing_id = s.similar_filing_id where rank = 1 and a.filing_year = 2024"""
    assert {(1, 2), (2, 1)} <= set(query(sample_warehouse, sql))
