from hypothesis import given
from hypothesis import strategies as st

from riskassets.explorer.redline import redline

PARAGRAPHS = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=12).map(" ".join), max_size=4)


@given(PARAGRAPHS, PARAGRAPHS)
def test_a_redline_spells_both_texts(before, after):
    runs = [run for paragraph in redline(before, after) for run in paragraph]
    for text, other in ((before, "ins"), (after, "del")):
        assert " ".join(run.text for run in runs if run.kind != other) == " ".join(text)


def test_only_the_changed_words_are_marked():
    assert redline(["Rates may rise.", "We owe much."], ["Rates will rise.", "We owe much."]) == [
        [("same", "Rates"), ("del", "may"), ("ins", "will"), ("same", "rise.")],
        [("same", "We owe much.")],
    ]


def test_a_rewritten_passage_is_not_broken_up_by_chance_words():
    [paragraph] = redline(["Note: floods shut the mill often"], ["Note: unions oppose the new contract"])
    assert paragraph[1:] == [("del", "floods shut the mill often"), ("ins", "unions oppose the new contract")]
