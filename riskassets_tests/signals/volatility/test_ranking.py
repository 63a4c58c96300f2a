"""On made-up companies, of which the volatile ones speak of rockets and the calm ones of water."""

from datetime import date, timedelta
from functools import partial
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

from riskassets.signals.volatility.documents import Dictionary
from riskassets.signals.volatility.market import Market
from riskassets.signals.volatility.matching import match_companies, with_series
from riskassets.signals.volatility.walk import Method, with_windows
from riskassets.steps.volatility import methods, rank
from riskassets_tests.signals.volatility import made_up

COMPANIES, UNPRICED, UNDATED = range(1, 17), 16, 15
PRICES = made_up.prices({f"T{cik}": 0.1 + 0.04 * cik for cik in COMPANIES if cik != UNPRICED})
CHANGED_FROM = date(2023, 3, 1)  # a filing date, and the first day of a month
OUTCOMES = ["realized_volatility", "window_status", "window_detail", "window_end"]


def filed(cik, year):
    return None if (cik, year) == (UNDATED, 2023) else date(year, 2, 22) + timedelta(7 * (cik % 4))


def ranked(prices, ranker):
    rows = [
        (f"{c}-{y}", c, y, filed(c, y), date(y - 1, 12, 31), [f"T{c}"]) for y in (2021, 2022, 2023) for c in COMPANIES
    ]
    filings = pl.DataFrame(
        rows, ["filing_id", "cik", "filing_year", "filing_date", "period_end", "tickers"], orient="row"
    )
    dictionary, documents = Dictionary(), {}
    for name, cik in filings.select("filing_id", "cik").rows():
        texts = ["Our rockets may explode."] * cik + ["2021."] + ["Our water may leak."] * (17 - cik)
        sentences = pl.DataFrame({"text": texts, "role": "body"}).with_row_index("sentence_no", 1)
        documents[name] = dictionary.document(sentences, np.array([cik, 0]))
    prices = with_series(prices.with_columns(cik=pl.lit(None, pl.Int64)))
    corpus = SimpleNamespace(market=Market(prices), load=lambda _: documents, dictionary=dictionary)
    corpus.filings = with_windows(filings, match_companies(filings, prices), corpus.market)
    rankers = methods("tfidf")
    if ranker == "hive":
        pytest.importorskip("torch")
        from riskassets.signals.volatility.hive import Hive, Settings

        rankers["hive"] = Method(partial(Hive, settings=Settings(words=3, epochs=15)), yearly=True)
    return rank(corpus, rankers, ranker)


@pytest.fixture(scope="module", params=["tfidf", "hive"])
def ranker(request):
    return request.param


@pytest.fixture(scope="module")
def tables(ranker):
    return ranked(PRICES, ranker)


def test_later_prices_change_nothing_about_earlier_filings(tables, ranker):
    """From that day on, the calm shares turn wild and the wild ones calm, one stops trading and another starts."""
    reversed_ = made_up.prices(
        {f"T{cik}": 0.9 - 0.05 * cik for cik in COMPANIES[1:] if cik != UNPRICED} | {"NEW": 2}, 1
    )
    later = pl.col("date") >= CHANGED_FROM
    changed = ranked(pl.concat([PRICES.filter(~later), reversed_.filter(later)]), ranker)
    before, after = (run["volatility_ranks"] for run in (tables, changed))
    is_earlier = before["day"] <= CHANGED_FROM
    earlier = before.filter(is_earlier)
    assert earlier.filter(day=CHANGED_FROM)["text_score"].count() == 4
    for name in ("volatility_ranks", "volatility_words", "volatility_sentences", "volatility_neighbours"):
        same = (run[name].join(earlier, "filing_id", "semi", maintain_order="left") for run in (tables, changed))
        assert_frame_equal(*(rows.drop(OUTCOMES, strict=False) for rows in same), check_exact=True)
    assert (before["score"] != after["score"]).filter(~is_earlier).all()
    assert (before["realized_volatility"] != after["realized_volatility"]).filter(before["filing_year"] == 2023).all()


def test_text_ranks_and_explains(tables, ranker):
    ranks = tables["volatility_ranks"].filter(filing_year=2023)
    judged = tables["volatility_rankers"].filter(filing_year=2023)
    assert set(judged["ranker"]) == {"score", "price_score", "trailing_volatility", "tfidf", "counts", ranker}
    assert judged["spearman"].min() > 0.8 and (judged["low"] <= judged["spearman"]).all()
    known = ranks.drop_nulls("realized_volatility")
    expected = spearmanr(known["text_score"], known["realized_volatility"]).statistic
    assert judged.filter(ranker=ranker)["spearman"].item() == pytest.approx(expected)

    wildest = ranks.filter(cik=UNPRICED).row(0, named=True)
    assert wildest["score"] == wildest["text_score"] and wildest["percentile"] > 75 and not wildest["seen_in_training"]
    weights = tables["volatility_sentences"].filter(filing_id="14-2023")
    assert weights["sentence_no"].to_list() == [*range(1, 15), 16, 17, 18]  # a date has no words
    nearest = tables["volatility_neighbours"].filter(filing_id="14-2023")["similar_filing_id"].str.split("-").list[0]
    assert nearest.n_unique() == 5 and "14" not in nearest and int(nearest[0]) > 10
    assert not {"our", "may"} & set(tables["volatility_words"]["word"])
    if ranker == "hive":
        assert weights["weight"].sum() == pytest.approx(1)
    else:
        assert "rockets" in tables["volatility_words"].filter(filing_id="14-2023")["word"][:2]
        totals = tables["volatility_sentences"].group_by("filing_id").agg(pl.sum("weight"))
        same_month = ranks.filter(trained_before=CHANGED_FROM).join(totals, "filing_id")
        assert (same_month["text_score"] - same_month["weight"]).std() < 1e-4  # all but the intercept


def test_only_windows_that_have_ended_are_trained_on(tables):
    ranks = tables["volatility_ranks"]
    for day, before, count in ranks.drop_nulls("text_score").select("day", "trained_before", "trained_on").rows():
        assert before <= day and count == (ranks["window_end"] < before).sum()
    assert ranks.filter(filing_year=2021)["text_score"].count() == 0
    undated = ranks.filter(window_status="undated").select("day", "realized_volatility")
    assert undated.rows() == [(date(2023, 1, 1), None)]


def test_a_window_is_the_252_returns_after_the_filing_date():
    rows, friday = PRICES.filter(ticker="T1").rename({"ticker": "series"}), date(2022, 2, 25)
    closes = rows.filter(pl.col("date") >= friday)[:253]
    expected = np.diff(np.log(closes["adj_close"].to_numpy())).std(ddof=1) * 252**0.5
    for day in (friday, friday + timedelta(1)):
        assert Market(rows).realized("T1", day) == (pytest.approx(expected), closes["date"][-1], None)
    assert "after 251 of 252 days" in Market(closes[:-1]).realized("T1", friday).fault
    assert "start on 2022-02-28" in Market(closes[1:]).realized("T1", friday).fault
    assert "gaps" in Market(rows.filter(pl.col("date").dt.month() != 6)).realized("T1", friday).fault
    stale = Market(rows.filter(pl.col("date") < date(2022, 1, 1)))
    assert stale.trailing("T1", friday) is None and np.isnan(stale.forecasts(["T1"], friday)).all()
