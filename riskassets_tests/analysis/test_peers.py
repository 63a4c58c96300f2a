"""All filings here are made up."""

import random

import polars as pl
import pytest

from riskassets.analysis.peers import describe_filings, nearest_filings

STOCK = "our results could suffer from competition litigation taxes debt recession cyberattacks"
TRADES = ["wafers foundry chips yields", "deposits loans borrowers branches", "wells drilling crude reserves"]


def nearest(texts):
    columns = {"filing_id": [f"{n:03}" for n in range(len(texts))], "text": texts}
    sentences = pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).with_columns(
        sentence_no=1, role=pl.lit("body")
    )
    return nearest_filings(describe_filings(sentences))


def test_a_few_words_of_the_trade_outweigh_stock_words_and_length():
    rng = random.Random(0)
    lengths = [rng.choice((1, 5)) for _ in range(60)]
    words = [[STOCK] * 4 + rng.choices(TRADES[n % 3].split(), k=6) for n in range(60)]
    texts = [" ".join(own * times) for own, times in zip(words, lengths, strict=True)]
    found = nearest(texts).cast({"filing_id": int, "similar_filing_id": int})
    assert len(found) == 600 and (found["filing_id"] != found["similar_filing_id"]).all()
    assert (found["filing_id"] % 3 == found["similar_filing_id"] % 3).all()
    for _, rows in found.group_by("filing_id"):
        assert rows["rank"].to_list() == [*range(1, 11)] and rows["similarity"].is_sorted(descending=True)


@pytest.mark.parametrize(
    ("texts", "similarities"),
    [([], []), (["wafers"], []), (["wafers", "wafers"], [1, 1]), (["wafers", "1."], [0, 0])],
)
def test_a_year_with_few_filings(texts, similarities):
    assert nearest(texts)["similarity"].to_list() == similarities
