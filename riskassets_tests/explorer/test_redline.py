"""All text here is made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.explorer.redline import redline

SENTENCES = st.lists(st.sampled_from(["a", "b", "c", "d", "e,", "f."]), min_size=1, max_size=8).map(" ".join)
PARAGRAPHS = st.lists(st.lists(SENTENCES, min_size=1, max_size=3), max_size=3)


def marked(before, after):
    """Paragraphs are parted by " | " and sentences by two spaces."""
    texts = ([paragraph.split("  ") for paragraph in text.split(" | ")] for text in (before, after))
    marks = {"same": "{}", "del": "[{}]", "ins": "<{}>"}
    return " | ".join("".join(marks[run.kind].format(run.text) for run in runs) for runs in redline(*texts))


@given(PARAGRAPHS, PARAGRAPHS)
def test_a_redline_spells_the_new_text_and_loses_none_of_the_old(before, after):
    runs = [run for paragraph in redline(before, after) for run in paragraph]
    old, new = ("".join(run.text for run in runs if run.kind != other).replace(" ", "") for other in ("ins", "del"))
    assert new == "".join(map("".join, after)).replace(" ", "")
    assert sorted(old) == sorted("".join(map("".join, before)).replace(" ", ""))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            "Rates may rise. | We owe much.",
            "Rates will rise. | We owe much.",
            "Rates[ may]< will> rise. | We owe much.",
        ),
        ("We sell gears.", "We sell gears, and chains.", "We sell gears<, and chains>."),
        ("We owe $1,250.5 million.", "We owe $1,300.5 million.", "We owe $[1,250.5]<1,300.5> million."),
        ('Our "long-term" lender\'s view.', "Our “long–term” lender’s view.", "Our “long–term” lender’s view."),
        ("We owe. | However, we pay late.", "We owe. | We pay late.", "We owe. | [However,] We pay late."),
        ("We owe. | We pay. | Rates rise.", "We owe. | Rates rise.", "We owe. | [We pay.] | Rates rise."),
        ("We owe. | Rates rise.", "We owe.  Rates rise.", "We owe. Rates rise."),
        (
            "Note: floods shut the mill often",
            "Note: unions oppose the new contract",
            "Note:[ floods shut the mill often]< unions oppose the new contract>",
        ),
        (
            "Floods may shut our mill.  Unions may strike.  Our debt is large.",
            "Our debt is large.  Unions may strike. | Floods have shut our mill.",
            "Our debt is large. Unions may strike. | Floods[ may]< have> shut our mill.",
        ),
    ],
)
def test_only_what_changed_is_marked(before, after, expected):
    assert marked(before, after) == expected
