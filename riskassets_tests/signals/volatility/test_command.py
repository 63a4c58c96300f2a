"""`riskassets signals` and its pages, on the made-up sample."""

import shutil
import sys
from unittest.mock import patch

import polars as pl
import pytest
from playwright.sync_api import expect

from riskassets_tests.explorer.serving import exploring
from riskassets_tests.explorer.test_browser import browser, click  # noqa: F401
from riskassets_tests.running import query, riskassets
from riskassets_tests.signals.volatility import made_up

RANKS = "from volatility_ranks join filings using (filing_id)"


@pytest.fixture(scope="module")
def ranked(sample_warehouse, tmp_path_factory):
    """Quillfeather has candles, Tarnwick goes by its CIK, Brindlemoor's prices stop early and Pellucid has none."""
    folder = shutil.copytree(sample_warehouse, tmp_path_factory.mktemp("ranked") / "warehouse")
    prices = made_up.prices({"QUILLX": 0.6, "9900000002": 0.4, "BRINDX": 0.2, "OXBARX": 0.1})
    close = pl.when(ticker="QUILLX").then("adj_close")
    prices = prices.with_columns(open=close.shift(), high=close * 1.1, low=close * 0.9)
    prices.remove(pl.col("date").dt.year() == 2025, ticker="BRINDX").write_csv(folder.parent / "prices.csv")
    with patch("riskassets.signals.volatility.walk.FEWEST_TRAINING", 3):
        return folder, riskassets("signals", "--prices", folder.parent / "prices.csv", "--warehouse", folder)


def test_it_publishes_ranks_and_says_what_it_could_not_match_or_measure(ranked):
    folder, outcome = ranked
    assert outcome.status == 0, outcome.err
    assert "(CIK 9900000005): no prices for PELLUX" in outcome.out
    assert "(CIK 9900000003), 2024: its prices end on 2024-12-31, after 221 of 252 days" in outcome.out
    columns = "realized_volatility, text_score is not null and out_of_sample"
    rows = query(folder, f"select {columns} {RANKS} where filing_year = 2024 order by cik")
    expected = [pytest.approx(size, rel=0.15) if size else None for size in (0.6, 0.4, None, 0.1, None)]
    assert rows == [(size, True) for size in expected]
    order = query(
        folder, f"select cik % 10 {RANKS} where filing_year = 2024 and price_score is not null order by score"
    )
    assert order == [(4,), (3,), (2,), (1,)]


def test_a_mistake_is_one_line_and_loses_nothing(ranked, tmp_path, monkeypatch):
    folder, strangers = ranked[0], tmp_path / "strangers.csv"
    strangers.write_text("ticker,date,adj_close\nNOBODY,2024-02-01,1")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "riskassets.signals.volatility.hive", raising=False)
    kept = {path: path.read_bytes() for path in (folder / "prices.parquet", folder / "results/index.json")}
    for arguments, message in (
        (["--prices", strangers, "--warehouse", folder], "strangers.csv matches no company of the warehouse"),
        (["--prices", strangers, "--warehouse", tmp_path / "new"], "has no risk factors to rank"),
        (["--ranker", "hive", "--warehouse", folder], 'pip install "riskassets[volatility]"'),
    ):
        outcome = riskassets("signals", *arguments)
        assert outcome.status == 1 and message in outcome.err and outcome.err.count("\n") == 1
    assert all(path.read_bytes() == content for path, content in kept.items())


def test_the_explorer_leads_from_a_badge_to_the_sentences_behind_it(ranked, browser):  # noqa: F811
    with exploring(ranked[0]) as site, browser.new_context(base_url=site) as context:
        page, faults = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto("/ranking")
        page.locator("#ranks tr", has_text="Quillfeather").locator(".risk-high").click()
        expect(page.locator("#neighbours tr")).to_have_count(4)
        assert page.locator(".candle").count() > 100 and page.locator("#words .chip").count() == 15
        sentence = page.locator("#weights blockquote a").first
        text = sentence.inner_text()
        sentence.click()
        expect(page.locator("mark:target")).to_have_text(text)
        expect(page.locator("mark:target b").first).to_be_visible()
        top_quarter = page.locator("mark").count()
        click(page, "All")
        assert top_quarter == -(-page.locator("mark").count() // 4)
        page.goto("/company/9900000002")
        page.locator("h1 .badge").click()
        expect(page.locator("#prices polyline")).to_be_visible()
        for (name,) in query(ranked[0], "select filing_id from filings where cik % 10 > 3 and filing_year < 2023"):
            assert context.request.get(f"/volatility/{name}?span=quarter").ok  # not read, not scored, or unpriced
    assert not faults
