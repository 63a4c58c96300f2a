import subprocess
import sys
from pathlib import Path

from riskassets.api import classify, read_filing
from riskassets.filings.sources import SAMPLE_FOLDER
from riskassets_tests.running import CYBER, RATES, query, ten_k


def test_a_filing_gives_its_structure_and_risks():
    filing = read_filing(ten_k(CYBER, RATES).encode())
    assert filing.sentences["role"].to_list() == ["caption", "body", "body", "caption", "body"]
    factors = filing.risk_factors.select("caption", "primary_type").rows()
    assert factors == [(CYBER[0], "cyberattack"), (RATES[0], "interest_rates")]
    assert filing.mentions.filter(risk_type="cyberattack")["sentence_no"].to_list() == [1, 2]
    assert len(filing.counts) == 80


def test_a_filing_read_alone_has_the_mentions_that_it_has_in_a_warehouse(sample_warehouse):
    columns = ["sentence_no", "risk_type", "keyword_score", "probability", "passage_no"]
    sql = f"""select {", ".join(columns)} from risk_mentions join filings using (filing_id)
        where source_path = 'sample/tarnwick/2023.htm' order by all"""
    mentions = read_filing(SAMPLE_FOLDER / "tarnwick/2023.htm").mentions.select(columns)
    assert sorted(mentions.rows()) == query(sample_warehouse, sql) != []


def test_an_unread_filing_has_no_counts():
    filing = read_filing(b"%PDF-1.7")
    assert filing.status == "failed" and "PDF" in filing.status_detail and filing.counts.is_empty()


def test_classify_gives_a_row_for_each_text():
    assert classify([CYBER[0], ""])["primary_type"].to_list() == ["cyberattack", None]
    assert classify([]).is_empty()


def test_it_needs_no_dagster():
    subprocess.run(
        [sys.executable, "-c", "import sys, riskassets.api; assert 'dagster' not in sys.modules"], check=True
    )


def test_the_documented_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(checkout := Path(__file__).parents[1])
    exec((checkout / "docs/python-api.md").read_text().split("```python")[1].split("```")[0])
    assert "supplier_" in capsys.readouterr().out
