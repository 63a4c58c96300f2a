import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.sections import extract_section, split_sentences
from riskassets_tests.sections.made_up import EXPECTED, FACTORS, HEADING, INTRO, PAGE_BREAK, RISKS, filing, p

PIECES = [
    *(text for factor in FACTORS for text in factor),
    *(
        INTRO,
        HEADING,
        "Item 1A.",
        "Risk Factors",
        "Item 2. Properties",
        "Summary",
        "Not applicable.",
        "•",
        "7",
        ". ",
        ":",
    ),
    *(
        "\n",
        "\n\n",
        " ",
        "<p>",
        "</p>",
        "<b>",
        "</b>",
        "<i>",
        "<table><tr><td>",
        "<td>",
        "</table>",
        "<pre>",
        "<!-- -->",
    ),
    PAGE_BREAK,
]
SOUP = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)


@given(
    st.binary() | SOUP.map(str.encode) | SOUP.map(filing) | SOUP.map(lambda soup: filing(soup + RISKS)),
    st.sampled_from([None, "filing", "item_1a"]),
)
def test_any_document_gives_a_well_formed_section(document, content):
    section = extract_section(document, content)
    assert "broke" not in (section.detail or "")
    assert (section.status == "found") == any(each.role == "caption" for each in section.paragraphs)
    number, previous = 0, None
    for role, factor_no, text in section.paragraphs:
        number += role == "caption"
        assert factor_no == (number if role in ("caption", "body") else None)
        assert role != "body" or previous in ("caption", "body")
        assert text and text == " ".join(text.split())
        previous = role


@given(st.integers(0, len(filing())))
def test_a_cut_filing_is_whole_or_failed(length):
    section = extract_section(filing()[:length], "filing")
    assert section.status == "failed" or section.paragraphs == EXPECTED


@given(st.sampled_from([body for _, body in FACTORS]), st.data())
def test_a_page_may_break_a_sentence_anywhere(body, data):
    at = data.draw(st.sampled_from([at for at, letter in enumerate(body) if letter == " " and body[at - 1] != "."]))
    broken = f"{body[:at]}</p>{p(14)}{PAGE_BREAK}{p('Table of Contents')}<p>{body[at:]}"
    assert extract_section(filing(RISKS.replace(body, broken))).paragraphs == EXPECTED


@given(st.integers(0, 70_000))
def test_reading_in_pieces_changes_nothing(padding):
    before = p("We sell kettles.") * (padding // 23)
    assert extract_section(filing(before=before)).paragraphs == EXPECTED


@given(SOUP)
def test_sentences_lose_only_white_space(text):
    assert " ".join(split_sentences(text)) == " ".join(text.split())


@pytest.mark.parametrize(
    "sentences",
    [
        ["Kettle Inc. (“Kettle”) sells to the U.S. Department of Defense.", "It may stop."],
        ["Most sales are in the U.S.", "We may lose them."],
        ["See ASU No. 2016-13 and Item 7. Management’s Discussion.", "Costs rose 2.5%.", "2024 was worse."],
        ["Mr. J. Smith, Ph.D. and Dr. A. Jones won Smith v. The State.", "Could they leave?", "Yes."],
        ["We call it “the mill.”", "(It is old.)", "eBay competes with us."],
        ["1. We may fail."],
    ],
)
def test_sentence_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences
