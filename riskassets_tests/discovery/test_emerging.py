"""The ranking of emerging risks, on made-up tables."""

import duckdb
import pytest

from riskassets.store.emerging import EMERGING_RISKS_SQL
from riskassets.store.schema import TABLES

NEW, COVERED, STEADY, OF_NEWCOMERS = 1, 2, 3, 4


def ranked(factors, unread=()):
    """`factors` maps a company and year to its factors' topics. Of an `unread` filing, the method missed one more."""
    with duckdb.connect() as db:

        def add(table, **row):
            db.execute(f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", [*row.values()])

        for table in TABLES:
            columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
            db.execute(f"create table {table.name} ({columns})")
        for topic in range(1, 5):
            add("topics", method="lda", topic_no=topic, label=f"topic {topic}", words="comets, impact")
        for cik in {cik for cik, _ in factors}:
            add("companies", cik=cik, name=f"Made-up {cik}")
        for (cik, year), topics in factors.items():
            filing = f"{cik}-{year}"
            add("filings", filing_id=filing, cik=cik, filing_year=year, counted=True)
            for number, topic in enumerate(topics, 1):
                key = {"filing_id": filing, "factor_no": number}
                add("risk_factors", **key, caption="Comets may fall." if cik == 3 else "The sky.")
                add("factor_topics", **key, method="lda", topic_no=topic)
                add("sentences", **key, sentence_no=2 * number, role="caption")
                add("risk_mentions", **key, sentence_no=2 * number + (topic == NEW and cik != 1), risk_type="war")
            if (cik, year) in unread:
                add("risk_factors", filing_id=filing, factor_no=99)
        return db.sql(EMERGING_RISKS_SQL).pl().to_dicts()


def test_an_uncovered_topic_outranks_a_faster_one_and_only_the_same_companies_count():
    before = {(cik, 2023): [STEADY, None] for cik in range(1, 8)} | {(4, 2023): [STEADY, NEW]}
    after = {(cik, 2024): [STEADY, COVERED, *[NEW] * (cik <= 4)] for cik in range(1, 7)}
    others = {(cik, 2024): [OF_NEWCOMERS] for cik in range(7, 12)}
    new, covered = ranked(before | after | others, unread=[(7, 2023)])
    figures = ("rank", "topic_no", "companies_before", "companies", "companies_compared", "coverage")
    assert [new[name] for name in figures] == [1, NEW, 1, 4, 6, 0.25]
    assert [covered[name] for name in figures] == [2, COVERED, 0, 6, 6, 1]
    assert new["score"] == pytest.approx(3 / 5**0.5 * 0.775, abs=0.001) and covered["growth"] > new["growth"]
    assert new["first_companies"] == ["Made-up 4", "Made-up 1", "Made-up 2", "Made-up 3"]
    assert new["example_captions"] == ["Comets may fall.", "The sky."] and new["nearest_type"] == "war"


def test_one_year_ranks_nothing():
    assert ranked({(cik, 2024): [NEW] for cik in range(5)}) == []
