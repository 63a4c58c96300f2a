"""All filings here are made up."""

from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.analysis.changes import filing_pairs, find_changes
from riskassets_tests.running import CYBER, RATES, TARIFFS

FLOODS = (
    "Floods could close our mill.",
    "The river beside our only mill burst its banks twice in living memory. Our levee needs costly repair.",
)
STRIKES = (
    "Our workers may strike.",
    "The union contract covering our machinists expires soon. Bargaining over pensions stalled last winter.",
)


def changes(before, after):
    rows = [
        (filing, number, "body" if place else "caption", text)
        for filing, factors in (("old", before), ("new", after))
        for number, factor in enumerate(factors, 1)
        for place, text in enumerate(factor)
    ]
    pairs = pl.DataFrame({"cik": 1, "filing_id": "new", "previous_filing_id": "old"})
    found = find_changes(pairs, pl.DataFrame(rows, ["filing_id", "factor_no", "role", "text"], orient="row"))
    return found.select("change", "factor_no", "previous_factor_no", "regrouped").rows()


@given(st.permutations(range(5)))
def test_order_is_no_change(order):
    factors = [CYBER, RATES, TARIFFS, FLOODS, STRIKES]
    expected = [("unchanged", place, was + 1, None) for place, was in enumerate(order, 1)]
    assert changes(factors, [factors[was] for was in order]) == expected


def test_each_kind_of_change():
    reworded = ("Higher interest rates have increased our borrowing costs.", RATES[1] + " Our loans float.")
    assert changes([CYBER, RATES, FLOODS], [STRIKES, reworded, CYBER]) == [
        ("added", 1, None, None),
        ("reworded", 2, 2, None),
        ("unchanged", 3, 1, None),
        ("removed", None, 3, None),
    ]


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ("On December 31, 2022 we owed $950.5 million.", "On Jan. 1st, 2024 we owed $ 1.1 billion.", "unchanged"),
        ("The loan is due in May 2025.", "The loan is due in March of 2026.", "unchanged"),
        ("Three banks hold 40% of it.", "Twenty-two banks hold 7 percent of it.", "unchanged"),
        ("We lost money in 2022.", "We lost money in 2023, 2022 and 2021.", "unchanged"),
        ("It ends in the first quarter.", "It ends in the fourth quarter.", "unchanged"),
        ("Our lenders' long-term view.", "Our  lenders’\xa0long term view .", "unchanged"),
        ("We may default.", "We default.", "reworded"),
        ("We have breached a covenant.", "We have not breached a covenant.", "reworded"),
        ("We owe banks and insurers.", "We owe banks or insurers.", "reworded"),
    ],
)
def test_only_dates_numbers_and_spacing_are_no_change(before, after, change):
    assert changes([(*RATES, before)], [(*RATES, after)]) == [(change, 1, 1, None)]


def test_a_split_adds_nothing_and_a_merge_removes_nothing():
    together = ("Events beyond our control could halt production.", FLOODS[1], STRIKES[1])
    assert changes([together, CYBER], [FLOODS, CYBER, STRIKES]) == [
        ("reworded", 1, 1, "split"),
        ("unchanged", 2, 2, None),
        ("reworded", 3, 1, "split"),
    ]
    assert changes([FLOODS, STRIKES], [together]) == [("reworded", 1, 1, "merged"), ("reworded", 1, 2, "merged")]


def test_stock_phrases_do_not_make_two_factors_one():
    stock = "Any of these could have a material adverse effect on our business, financial condition and cash flows."
    assert [row[0] for row in changes([(*FLOODS, stock)], [(*STRIKES, stock)])] == ["added", "removed"]


def test_factors_without_words_and_repeated_factors():
    assert changes([("1.",), CYBER], [CYBER, CYBER, ("We may.",)]) == [
        ("unchanged", 1, 2, None),
        ("added", 2, None, None),
        ("added", 3, None, None),
        ("removed", None, 1, None),
    ]


@pytest.mark.parametrize(
    ("earlier", "previous"),
    [
        ([], []),
        ([(date(2022, 1, 9), "found")], ["2022"]),
        ([(date(2021, 12, 20), "found")], ["2021"]),
        ([(date(2021, 1, 9), "found")], []),
        ([(date(2021, 12, 20), "found"), (date(2022, 6, 1), "failed")], []),
        ([(date(2022, 1, 9), "not_required")], []),
    ],
)
def test_a_filing_is_compared_only_with_the_one_just_before_it(earlier, previous):
    rows = [(1, str(day.year), day.year, day, status, True) for day, status in [*earlier, (date(2023, 1, 9), "found")]]
    columns = ["cik", "filing_id", "filing_year", "filing_date", "section_status", "counted"]
    assert filing_pairs(pl.DataFrame(rows, columns, orient="row"), 2023)["previous_filing_id"].to_list() == previous
