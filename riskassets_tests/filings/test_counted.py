from datetime import date

import polars as pl
import pytest

from riskassets.filings import CATALOGUE_SCHEMA, mark_counted

SCHEMA = {**CATALOGUE_SCHEMA, "section_status": pl.String, "words": pl.Int64}
USUAL = {
    "cik": 7,
    "filing_year": 2023,
    "form": "10-K",
    "content": "filing",
    "filing_date": date(2023, 3, 1),
    "period_end": date(2022, 12, 31),
    "section_status": "found",
    "words": 100,
}
LATER = {"filing_date": date(2023, 9, 1)}
SECTION = {"content": "item_1a", "period_end": None, "words": 999}
PAIRS = {
    "an original before its amendment": ({}, LATER | {"form": "10-K/A", "words": 999}),
    "an amendment with risks before an original without": ({"form": "10-K/A"}, {"section_status": "by_reference"}),
    "a failed original before a Part III": (
        {"section_status": "failed"},
        {"form": "10-K/A", "section_status": "not_required"},
    ),
    "a transition report for a later period": (LATER | {"form": "10-KT", "period_end": date(2023, 6, 30)}, {}),
    "the latest period of a filer catching up": ({}, LATER | {"period_end": date(2019, 12, 31)}),
    "a later section before an earlier filing": (LATER | SECTION, {}),
    "a whole filing before its section": ({}, SECTION),
    "even when the filing has no date": ({"filing_date": None}, SECTION),
    "a section before a filing that failed": (SECTION, {"section_status": "failed"}),
    "a sound copy before a broken one": ({"section_status": "not_required"}, {"section_status": "failed"}),
    "the longer of two copies": ({"words": 101}, {}),
}


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("ids", ["ab", "ba"])
@pytest.mark.parametrize("order", [1, -1])
def test_which_stands(pair, ids, order):
    rows = [USUAL | changes | {"filing_id": name} for changes, name in zip(PAIRS[pair], ids, strict=True)]
    marked = mark_counted(pl.DataFrame([*rows[::order], USUAL | {"cik": 8, "filing_id": "other"}], SCHEMA))
    assert marked.filter("counted")["filing_id"].to_list() == [ids[0], "other"]


def test_an_empty_year():
    assert mark_counted(pl.DataFrame(schema=SCHEMA)).schema == SCHEMA | {"counted": pl.Boolean}
