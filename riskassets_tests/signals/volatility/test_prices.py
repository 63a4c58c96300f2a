import gzip
from datetime import date, datetime

import polars as pl
import pytest

from riskassets.errors import UserError
from riskassets.signals.volatility.matching import match_companies, with_series
from riskassets.signals.volatility.prices import read_prices

DAYS = [date(2024, 2, 1), date(2024, 2, 13)]
HEADER = "ticker,date,adj_close\n"


def read(tmp_path, text):
    (path := tmp_path / "prices.csv").write_text(text)
    return read_prices(path)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "BRK-B,2024-02-01,1234.5\nBRK-B,2024-02-13,99.25",
        "My prices\n\nSymbol;Date;Adj Close\nbrk.b;13.02.2024;99,25 €\n;;\nbrk.b.;01.02.2024;1.234,50 €",
        'Date,Ticker,Close,Adjusted Close\n2/1/2024,BRK/B,7,"$1,234.50"\n2/13/2024,BRK/B,7,$99.25\n2/14/2024,BRK/B,,NA',
        HEADER + "BRK-B,2024-02-01 00:00:00-05:00,1234.5\nBRK-B,20240213,99.25\nBRK-B,45335,99.25\nBRK-B,2024-02-17,1",
    ],
)
def test_prices_are_the_same_however_they_are_saved(tmp_path, text):
    rows = read(tmp_path, text).rows.select("ticker", "date", "adj_close")
    assert rows.rows() == [("BRK-B", DAYS[0], 1234.5), ("BRK-B", DAYS[1], 99.25)]


def test_parquet_gzip_ciks_and_candles(tmp_path):
    given = pl.DataFrame({"CIK": 320193.0, "Date": datetime(2024, 2, 1), "Open": 9, "High": 12, "Low": 8, "Close": 10})
    given.with_columns(adj_close=5.0).write_parquet(tmp_path / "p.parquet")
    assert read_prices(tmp_path / "p.parquet").rows.rows() == [(None, 320193, DAYS[0], 5, 4.5, 6, 4)]
    (tmp_path / "p.csv.gz").write_bytes(gzip.compress(b"ticker,date,close\n0000320193,2024-02-01,10"))
    rows, [note] = read_prices(tmp_path / "p.csv.gz")
    assert rows.rows() == [(None, 320193, DAYS[0], 10, None, None, None)] and "close is taken to be adjusted" in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "has no rows"),
        ("date,AAPL,MSFT\n2024-02-01,1,2", "has no ticker or cik"),
        ("ticker,date,price\nA,2024-02-01,1", "has no adj_close or close"),
        (HEADER + "A,2024-02-01,1\nA,2024-02-02,0", "line 3: adj_close '0' is not above zero"),
        (HEADER + "A,2024-02-01,inf", "line 2: adj_close 'inf' is not a number"),
        (HEADER + "A,02/01/2024,1", "line 2: date '02/01/2024' could have the day or the month first"),
        (HEADER + "A,2024-02,1", "line 2: date '2024-02' is not a date"),
        (HEADER + "A,2024-02-01,1\nA,,1", "line 3: date '' is empty"),
        (HEADER + "A,2024-02-01,1\n,2024-02-02,1", "line 3: ticker '' is empty"),
        (HEADER + 'A,2024-02-01,"1,234"', "line 2: adj_close '1,234' could have a decimal comma"),
        (HEADER + 'A,2024-02-01,1.5\nA,2024-02-02,"1,5"', "line 3: adj_close '1,5' has another decimal mark"),
        ("PAR1 cut short", "cannot be read as Parquet"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=rf"prices\.csv.*{message}"):
        read(tmp_path, text)


def test_a_company_gets_only_prices_that_are_surely_its_own(tmp_path):
    listed = "OLD,1 NEW,1 A,2 B,2 MAIN, PREF, X, Y, SHARED, REUSED, TAKEN,99 TWICE, TWICE,".split()  # noqa: SIM905
    lines = [f"{keys},{DAYS[keys == 'NEW,1']},{number}" for number, keys in enumerate(listed, 1)]
    prices = with_series(read(tmp_path, "\n".join(["ticker,cik,date,adj_close", *lines])).rows)
    companies = {
        (1, 2024, "X"): "CIK 1",  # renamed, and known by its CIK
        (2, 2024, "B A"): "CIK 2 B",
        (3, 2024, "MAIN PREF"): "MAIN",
        (4, 2024, "GONE X Y"): "ambiguous",
        (5, 2024, "SHARED"): "ambiguous",
        (6, 2024, "SHARED"): "ambiguous",
        (7, 2010, "REUSED"): "ambiguous",
        (8, 2024, "REUSED"): "REUSED",
        (9, 2024, "TAKEN"): "unmatched",
        (10, 2024, "TWICE"): "ambiguous",
        (11, 2024, ""): "unmatched",
    }
    rows = [(cik, year, tickers.split()) for cik, year, tickers in companies]
    matches = match_companies(pl.DataFrame(rows, ["cik", "filing_year", "tickers"], orient="row"), prices)
    assert [match.series or match.fault for match in matches.values()] == list(companies.values())
    assert matches[10].detail == "TWICE has two prices for 2024-02-01"
