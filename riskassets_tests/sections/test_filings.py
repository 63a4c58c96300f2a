"""Each way in which a filing misleads a reader, on made-up filings."""

import textwrap

import pytest

from riskassets.sections import extract_section
from riskassets.sections import submission as opening
from riskassets.sections.html import html_lines
from riskassets_tests.sections.made_up import (
    BUSINESS,
    EXPECTED,
    FACTORS,
    HEADING,
    INTRO,
    ITEM_1A,
    ITEM_2,
    PAGE_BREAK,
    PROPERTIES,
    RISKS,
    bold,
    filing,
    p,
    page,
    risks,
    row,
    submission,
)

POINTER = p(
    "This information is in our 2024 Annual Report to Shareholders under “Risk Factors”, incorporated by reference."
)
NOT_REQUIRED = p("As a smaller reporting company, we are not required to provide this information.")


def large(text):
    return f'<p style="font-size:16pt;font-weight:700">{text}</p>'


ANNUAL_REPORT = page(
    large("Overview") + p(BUSINESS) + large("Risk Factors") + RISKS + large("Our People") + p(BUSINESS)
)


def read(document, content=None):
    section = extract_section(document, content)
    assert section.status == "found", section.detail
    return section.paragraphs


@pytest.mark.parametrize(
    "heading",
    [
        ITEM_1A,
        p("ITEM 1A - RISK FACTORS"),
        p("I<small> TEM</small> 1A. R<span>ISK</span> F<span>ACTORS</span>"),
        bold("Item 1(A): Risk Factors"),
        bold("Item&nbsp;1.A Risk Factors."),
        bold("ITEM IA. RISK FACTORS"),
        bold("1A. Risk Factors"),
        bold("Part I, Item 1A. Risk Factors"),
        bold("Item 1A.") + bold("Risk Factors"),
        row("<b>Item 1A.</b>", "<b>Risk Factors</b>"),
        bold("Items 1 and 1A. Business and Risk Factors") + p(BUSINESS) + bold("Risk Factors"),
        bold("RISK FACTORS"),
        "",
    ],
)
def test_headings_in_every_spelling(heading):
    assert read(filing(heading=heading)) == (EXPECTED if heading else EXPECTED[1:])


@pytest.mark.parametrize(
    "after",
    [
        bold("Item 1C. Cybersecurity") + p(PROPERTIES),
        ITEM_2,
        row("ITEM 2.", "DESCRIPTION OF PROPERTY") + p(PROPERTIES),
        bold("Information about our Executive Officers") + p(PROPERTIES) + ITEM_2,
        bold("Unresolved Staff Comments") + p("None.") + ITEM_2,
        p("<b>Item 1B. Unresolved Staff Comments.</b> None.") + ITEM_2,
        bold("SIGNATURES") + p(PROPERTIES),
    ],
)
def test_ends_without_item_1b(after):
    assert read(filing(after=after)) == EXPECTED


def test_cross_references_neither_start_nor_end_the_section():
    before = p("For more, see") + p("Item 1A. Risk Factors") + p("and our other reports.") + p(BUSINESS)
    before += p("Item 1A, “Risk Factors,” describes what could go wrong.") + bold("Item 1(a) History") + p(BUSINESS)
    reference = "Item 2, “Properties,” lists the sites that may flood."
    assert read(filing(RISKS + p(reference), before=before)) == [*EXPECTED, ("body", 3, reference)]


def test_cross_reference_index_in_place_of_items():
    index = row("Item 1A.", "Risk Factors", "Pages 4-9") + row("Item 1B.", "Unresolved Staff Comments", "None")
    assert read(ANNUAL_REPORT.replace(b"</body>", f"{index}</body>".encode())) == EXPECTED


def test_run_in_section_titles():
    section = RISKS.replace(p(INTRO), p(f"<b>RISK FACTORS.</b> {INTRO}"))
    assert read(page(p(BUSINESS) + section + p(f"<b>LEGAL PROCEEDINGS.</b> {PROPERTIES}"))) == EXPECTED


def test_pointer_to_another_item_is_followed():
    later = bold("Item 7. Management’s Discussion") + bold("What Could Go Wrong: Key Risks") + RISKS
    pointer = p("See “What Could Go Wrong: Key Risks” in Item 7.")
    assert read(filing(pointer, after=ITEM_2 + later + bold("Item 8. Financial Statements"))) == EXPECTED
    assert extract_section(filing(pointer)).status == "failed"


def test_exhibit_13_is_read_when_the_submission_has_it():
    main = (b"10-K", filing(POINTER))
    section = extract_section(submission(main, (b"EX-10.1", page(p(BUSINESS))), (b"EX-13.1", ANNUAL_REPORT)))
    assert (section.detail, section.paragraphs) == ("read from EX-13.1", EXPECTED)
    assert extract_section(submission(main)).status == "by_reference"
    assert extract_section(filing(POINTER)).status == "by_reference"
    assert extract_section(submission(main, (b"EX-13", page(p(BUSINESS))))).status == "failed"


@pytest.mark.parametrize(
    "document",
    [
        filing(NOT_REQUIRED),
        filing(p("Not applicable.")),
        filing(p("None")),
        filing("", heading=p("<b>Item 1A. Risk Factors.</b> Omitted.")),
        filing("", heading=""),
        filing("", heading="", contents=""),
        page(bold("FORM 10-K/A") + bold("Item 10. Directors") + p(PROPERTIES)),
        page(p("The following Items have been omitted under General Instruction J:") + ITEM_1A + ITEM_2),
    ],
)
def test_not_required(document):
    section = extract_section(document)
    assert (section.status, section.paragraphs) == ("not_required", [])


def test_risk_factors_after_a_disclaimer_count():
    assert read(filing(NOT_REQUIRED + RISKS))[1:] == EXPECTED
    assert read(filing(NOT_REQUIRED, before=bold("Risk Factors") + RISKS + bold("Available Information"))) == EXPECTED


@pytest.mark.parametrize(
    "furniture",
    [
        lambda number: p(number) + PAGE_BREAK + p('<a href="#toc">Table of Contents</a>'),
        lambda number: p(f"Kettle Inc. | 2024 Form 10-K | {number}") + PAGE_BREAK,
        lambda number: row("Kettle Inc.", number) + PAGE_BREAK + bold("PART I") + bold("ITEM 1A. RISK FACTORS"),
        lambda number: p(f"- {number} -") + bold("KETTLE INC. AND SUBSIDIARIES") + bold("Risk Factors (continued)"),
    ],
)
def test_pages_break_no_sentence(furniture):
    section = RISKS
    for number, word in enumerate(("single mill", "two banks", "our foundry"), 11):
        section = section.replace(word, f"</p>{furniture(number)}<p>{word}")
    assert read(filing(section)) == EXPECTED


def test_running_header_above_the_end_of_item_1():
    assert read(filing(before=PAGE_BREAK + ITEM_1A + p(BUSINESS) + p(PROPERTIES))) == EXPECTED


@pytest.mark.parametrize("title", [bold("Summary of Risk Factors"), bold("Risk Factor Summary"), ""])
def test_summary_is_kept_and_not_counted(title):
    entries = [caption for caption, _ in FACTORS] * 2
    summary = title + "".join(row("•", entry) for entry in entries)
    paragraphs = read(filing(RISKS.replace(p(INTRO), p(INTRO) + summary)))
    assert [each for each in paragraphs if each.role != "summary"] == EXPECTED
    assert [each.text for each in paragraphs if each.role == "summary"][-6:] == entries


@pytest.mark.parametrize(
    ("caption", "body"),
    [
        (lambda text: p(f"<i>{text}</i>"), p),
        (lambda text: p(f"<u>{text}</u>"), p),
        (lambda text: f'<div style="color:#0068b5">{text}</div>', p),
        (lambda text: f'<div><span style="font:italic 10pt Times">{text}</span></div>', p),
        (lambda text: f"<p><i>{text}</i> ", lambda text: f"{text}</p>"),
        (lambda text: f"<p><i>{text[:-1]}</i>. ", lambda text: f"{text}</p>"),
        (p, p),
    ],
)
def test_captions_in_every_style(caption, body):
    assert read(filing(risks(caption, body))) == EXPECTED


def test_inline_tags_neither_glue_nor_split_words():
    marked_up = 'sin<span>gle</span> <ix:nonNumeric>mi\u00adll</ix:nonNumeric><span style="display:none">hidden</span>'
    assert read(filing(RISKS.replace("single mill", marked_up).replace("two banks", "two<br>banks"))) == EXPECTED


@pytest.mark.parametrize(
    "bullet", [lambda text: row("", "&#8226;", text), lambda text: p(f"●{text}"), "<ul><li>{}</ul>".format]
)
def test_each_bullet_is_a_paragraph(bullet):
    items = ["lost orders", "higher prices, and", "late payments."]
    assert read(filing(RISKS + "".join(map(bullet, items))))[len(EXPECTED) :] == [("body", 3, item) for item in items]


def test_risk_text_without_captions_gives_factors():
    paragraphs = read(filing(p(INTRO) + "".join(p(body) for _, body in FACTORS)))
    assert [each.role for each in paragraphs] == ["intro", *["caption", "body"] * 3]


def test_a_caption_that_ends_in_brackets_is_not_joined_to_its_body():
    captions = [f"{caption} (Applies to both of the registrants)" for caption, _ in FACTORS]
    text = "\n".join(f"{caption}\n{body}" for caption, (_, body) in zip(captions, FACTORS, strict=True))
    paragraphs = read(text.encode())
    assert [each.text for each in paragraphs] == text.splitlines()
    assert paragraphs[0] == ("caption", 1, captions[0])


def test_factors_set_as_bullets_are_no_summary():
    bullets = [f"• Hazard {number} - {FACTORS[number % 3][1]}" for number in range(9)]
    paragraphs = read("\n".join([INTRO, *bullets, "Financial Risks:", *bullets[:2]]).encode())
    assert [each.role for each in paragraphs] == [
        "intro",
        *["caption", "body"] * 9,
        "heading",
        *["caption", "body"] * 2,
    ]


def test_a_heading_set_like_the_title_does_not_end_the_section():
    section = RISKS + bold("Our People") + p(f"<b><i>{FACTORS[0][0]}</i></b>") + p(FACTORS[0][1])
    paragraphs = read(page(bold("Risk Factors") + section + bold("Our History") + p(BUSINESS)))
    assert paragraphs[-3:] == [
        ("heading", None, "Our People"),
        ("caption", 4, FACTORS[0][0]),
        ("body", 4, FACTORS[0][1]),
    ]


def test_text_under_a_heading_is_not_lost():
    paragraphs = read(filing(RISKS + bold("General Risks") + p(FACTORS[0][1])))
    assert paragraphs[-2:] == [("caption", 4, "General Risks"), ("body", 4, FACTORS[0][1])]


def wrapped(paragraphs):
    return "\n\n".join(textwrap.fill(text, 72, break_on_hyphens=False) for text in paragraphs)


SECTION = [INTRO, HEADING, *(text for factor in FACTORS for text in factor)]


def test_html_that_places_each_printed_line():
    def placed(text, css=""):
        lines = (
            line.replace(" ", '<div style="display:inline-block">&#160;</div>') for line in textwrap.wrap(text, 90)
        )
        return "".join(f'<div style="position:absolute;{css}">{line}</div>' for line in lines)

    section = placed(INTRO) + placed(HEADING, "font-weight:bold")
    section += "".join(placed(caption, "font-weight:bold") + placed(body) for caption, body in FACTORS)
    assert read(filing(section)) == EXPECTED


def test_plain_text_filing():
    text = wrapped(
        ["FORM 10-K", "ITEM 1. BUSINESS", BUSINESS, "ITEM 1A. RISK FACTORS", *SECTION, "ITEM 2. PROPERTIES", PROPERTIES]
    )
    text = text.replace("the\ncountry", "the\n\n          7\n<PAGE>\n\ncountry").replace(
        "FACTORS\n", "FACTORS\n------------\n"
    )
    assert read(text.encode()) == read(submission((b"10-K", text.encode()))) == EXPECTED
    assert read(page(f"<pre>{text}</pre>")) == EXPECTED


@pytest.mark.parametrize("content", ["item_1a", None])
@pytest.mark.parametrize(
    "text",
    [
        "\n".join(SECTION),
        "\ufeff" + "\r\n\r\n".join(SECTION),
        "\n".join(SECTION).replace(" single mill", "\n12\nTable of Contents\nsingle mill"),
        "\n".join(SECTION).replace(" single mill", "\n12\nITEM 1A. RISK FACTORS\nsingle mill"),
        "\n".join([BUSINESS, "Item 1A. Risk Factors", *SECTION, "Item 1B. Unresolved Staff Comments", "None."]),
        wrapped(SECTION),
    ],
    ids=["clean", "windows", "page", "header", "overlong", "wrapped"],
)
def test_plain_text_section(text, content):
    assert read(text.encode(), content) == EXPECTED


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (b"%PDF-1.7\n" + filing(), "PDF"),
        (bytes(range(256)) * 20, "binary"),
        (filing().decode().encode("utf-16"), "UTF-16"),
        (page(bold("Your Request Originates from an Undeclared Automated Tool")), "error page"),
        (b"404 Not Found", "error page"),
        (page(p(BUSINESS)), "no Item 1A"),
        (b"Buy milk and eggs on the way home today.", "no risks"),
        (filing().partition(b"Attackers")[0], "cut off"),
        (filing().partition(b"We make copper")[0], "cut off"),
        (submission((b"10-K", filing())).partition(b"Attackers")[0], "cut off"),
        (b"<html>" + b"<div>" * 200_000, "nested"),
        (filing(p("Our sales could be harmed, which would adversely affect us. ") * 40, heading=""), "discusses risks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failures_name_their_cause(document, cause):
    section = extract_section(document)
    assert (section.status, section.paragraphs) == ("failed", [])
    assert cause in section.detail


def test_the_surplus_attributes_of_a_tag_are_not_parsed():
    """The parser would take many seconds over them."""
    attributes = b" ".join(b'a%d=">"' % number for number in range(100_000))
    crowded = b"<p %s style='display:none'>Shown.</p>" % attributes
    assert [line.text for line in html_lines(crowded)] == ["Shown."]


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_BYTES", "MAX_PART_BYTES"])
def test_size_limits(monkeypatch, limit):
    monkeypatch.setattr(opening, limit, 1000)
    assert "larger than the limit" in extract_section(filing()).detail
