from datetime import date

import pytest

from riskassets.errors import UserError
from riskassets.filings.manifest import read_manifest


@pytest.fixture
def read(tmp_path):
    def read(column, *cells):
        (tmp_path / "manifest.csv").write_text(f"path;{column}\n" + "".join(f"a.htm;{cell}\n" for cell in cells))
        return read_manifest(tmp_path / "manifest.csv")

    return read


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        (
            "cik",
            ["0000320193", "320193.0", "320,193", "320.193", "'0000320193", '="0000320193"', "CIK0000320193"],
            320193,
        ),
        ("company", ["Gear Box", "Gear\xa0Box"], "Gear Box"),
        ("sic", ["0100", "100", "100.0"], 100),
        ("sic", ["0", "N/A", ""], None),
        ("form", ["10-k/a", "10K/A", "Form 10-K / A"], "10-K/A"),
        ("accession", ["0000320193-23-000106", "000032019323000106"], "0000320193-23-000106"),
        ("content", ["item_1a", "Item 1A"], "item_1a"),
        ("filing_date", ["2024-02-03", "2024/2/3", "20240203", "Feb 3, 2024", "3-Feb-24", "45325"], date(2024, 2, 3)),
        ("filing_date", ["2024-02-03 00:00:00", "2024-02-03T23:00:00-05:00", "03.02.2024"], date(2024, 2, 3)),
    ],
)
def test_spellings(read, column, cells, expected):
    assert [(getattr(entry.details, column), entry.mistake) for entry in read(column, *cells)] == [
        (expected, None)
    ] * len(cells)


def test_tickers(read):
    assert [entry.details.tickers for entry in read("ticker", "brk.b, BRK A", "NA")] == [("BRK-B", "BRK-A"), ()]


def test_other_dates_in_the_column_tell_the_day_from_the_month(read):
    assert read("filing_date", "03/02/2024", "16/02/2024")[0].details.filing_date == date(2024, 2, 3)
    assert read("filing_date", "3/2/24", "2/16/24")[0].details.filing_date == date(2024, 3, 2)
    with pytest.raises(UserError, match="line 2: filing_date '03/02/2024' could have the day or the month first"):
        read("filing_date", "03/02/2024", "2024-02-16")


@pytest.mark.parametrize(
    ("column", "cell"),
    [("cik", "3.2E+05"), ("filing_date", "2024"), ("filing_date", "2024-02-30"), ("accession", "3.20193E+13")],
)
def test_a_cell_that_cannot_be_read_is_named(read, column, cell):
    assert read(column, cell)[0].mistake.startswith(f"{column} {cell!r} is not")
