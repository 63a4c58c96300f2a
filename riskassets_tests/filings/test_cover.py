from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.filings import Details, describe
from riskassets.filings.details import from_json, to_json
from riskassets.filings.submission import trim
from riskassets_tests.filings.made_up import cover_tags, primary, submission, tag

EXHIBITS = [("EX-10", b"contract"), ("EX-13.1", b"annual report"), ("EX-101", b"tagged figures")]
WHOLE = submission("0000000007-23-000001", "2023-02-17", [(7, "GEARBOX", 3560)], primary(), exhibits=EXHIBITS)


def test_cover_tags():
    cover = cover_tags(7, "Gear &amp; <b>Box</b>&#160;Inc.", tickers=["GEAR", "gear.b", "GEAR27", "N/A", "None"])
    assert describe(primary(cover=cover, signed="February 17, 2023")) == [
        Details(
            cik=7,
            company="Gear & Box Inc.",
            tickers=("GEAR", "GEAR-B"),
            form="10-K",
            signed_year=2023,
            period_end=date(2022, 12, 31),
            fiscal_year=2022,
            content="filing",
        )
    ]


@pytest.mark.parametrize(
    "period",
    [
        tag("CurrentFiscalYearEndDate", "Sept.&#160;30") + "<span>, 2022</span>",
        "2022-09-30",
        "9/30/2022",
        "30 September 2022",
        "SEPTEMBER 30 , 2022",
    ],
)
def test_spellings_of_the_periods_end(period):
    assert describe(primary(cover=cover_tags(7, period=period)))[0].period_end == date(2022, 9, 30)


@pytest.mark.parametrize(
    ("period", "tagged", "expected"),
    [("January 28, 2023", 2022, 2022), ("December 31, 2022", 2021, 2022), ("January 28, 2023", "", None)],
)
def test_the_fiscal_year_is_the_tagged_one_unless_that_is_stale(period, tagged, expected):
    assert describe(primary(cover=cover_tags(7, period=period, fiscal_year=tagged)))[0].fiscal_year == expected


def test_a_joint_cover_names_each_registrant():
    child = tag("EntityCentralIndexKey", "8", "child") + tag("EntityRegistrantName", "Child LLC", "child")
    described = describe(primary(cover=child + cover_tags(7, "Parent Inc.", tickers=["PAR"])))
    assert [(one.cik, one.company, one.tickers) for one in described] == [
        (7, "Parent Inc.", ("PAR",)),
        (8, "Child LLC", ()),
    ]


def test_a_late_filers_year_is_that_of_its_signatures_or_its_count_of_shares():
    cover = cover_tags(7, period="December 31, 2018")
    shares = """<xbrli:context id="now"><xbrli:period><xbrli:instant>2022-10-03</xbrli:instant></xbrli:period>
    </xbrli:context><ix:nonFraction contextRef="now" name="dei:EntityCommonStockSharesOutstanding">9</ix:nonFraction>"""
    assert describe(primary(cover=cover, signed="11/21/22"))[0].filing_year == 2022
    assert describe(primary(cover=cover + shares))[0].filing_year == 2022
    assert describe(primary(cover=cover))[0].filing_year is None


def test_a_cover_page_without_tags_gives_the_period_but_a_bare_section_gives_nothing():
    page = b"<p>Washington, D.C. 20549</p><p>FORM 10-K/A</p><p>For the fiscal year ended January&nbsp;2, 2010</p>"
    assert describe(page) == [Details(form="10-K/A", period_end=date(2010, 1, 2), fiscal_year=2009, content="filing")]
    assert describe(b"See our Form 10-K for the fiscal year ended June 30, 2009.") == [Details()]


def test_trimming_keeps_the_header_the_10k_and_exhibit_13():
    trimmed = trim(WHOLE)
    assert [content in trimmed for _, content in EXHIBITS] == [False, True, False]
    assert primary() in trimmed
    assert describe(trimmed) == describe(WHOLE)
    assert trim(trimmed) == trimmed
    assert trim(WHOLE[:900]) == WHOLE[:900]


@given(st.sampled_from([WHOLE, primary(cover=cover_tags(7), signed="May 1, 2023")]), st.data())
def test_any_damage_gives_details_that_can_be_stored(document, data):
    start = data.draw(st.integers(0, 900))
    damaged = document[:start] + data.draw(st.binary(max_size=12)) + document[start + data.draw(st.integers(0, 300)) :]
    described = describe(damaged)
    assert described
    assert from_json(to_json(described)) == described
