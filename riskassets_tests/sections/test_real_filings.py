import csv
import re

import pytest

from riskassets.sections import extract_section


def read(corpus, path):
    return extract_section((corpus / path).read_bytes())


@pytest.mark.parametrize(
    ("path", "least_words", "most_words"),
    [
        ("40545/0000040545-24-000027.htm", 10_500, 11_200),  # GE: run-in titles and a cross-reference index
        ("50863/0000050863-24-000010.htm", 14_300, 15_200),  # Intel: coloured titles, followed by Sales and Marketing
        ("63908/0000063908-24-000072.htm", 6_100, 6_600),  # McDonald's
    ],
)
def test_sections_without_an_item_heading(corpus, path, least_words, most_words):
    paragraphs = read(corpus, f"filings/{path}").paragraphs
    assert least_words < sum(len(each.text.split()) for each in paragraphs) < most_words
    assert 15 < paragraphs[-1].factor_no < 45


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("72971/2025-02-25.htm", "by_reference"),
        ("18230/2006-02-22.htm", "failed"),  # a PDF
        ("779544/0000779544-23-000044.htm", "not_required"),
        ("1589150/0001607062-22-000694.htm", "not_required"),  # goes from Item 1 to Item 2
    ],
)
def test_statuses(corpus, path, status):
    assert read(corpus, f"filings/{path}").status == status


@pytest.mark.parametrize("cik", ["320193", "1141391"])  # Apple and Mastercard
@pytest.mark.parametrize("folder", ["filings", "sections"])
def test_no_running_footer_is_left(corpus, folder, cik):
    with (corpus / folder / "manifest.csv").open() as manifest:
        paths = [row["path"] for row in csv.DictReader(manifest) if row["cik"] == cik]
    assert paths
    for path in paths:
        text = " ".join(each.text for each in read(corpus, f"{folder}/{path}").paragraphs)
        assert len(text) > 20_000
        assert not re.search(r"Form 10-K \||FORM 10-K|Table of Contents|ITEM 1A", text), path
