import pytest

pytest.importorskip("sklearn")

from riskassets.errors import UserError
from riskassets.signals.examples import folds
from riskassets.signals.label_files import read_examples
from riskassets_tests.signals.labelled import MOODS, made_up, write_labels


def read(tmp_path, labels, *more, target="auto"):
    rows = [(f"Made-up text {number}", label) for number, label in enumerate(labels)]
    return read_examples(write_labels(tmp_path / "labels.csv", [*rows, *more]), target)


def test_repeats_and_gaps_are_left_out_and_told(tmp_path):
    long = "word " * 40_000
    examples, notes = read(
        tmp_path,
        ["up", "Up. ", "down"] * 4,
        ("MADE-UP text 0.", "up"),
        ("Torn", "up"),
        ("torn", "down"),
        ("No label", "N/A"),
        ("Sales -5%", "down"),
        ("Sales +5%", "up"),
        (long, "dwon"),
    )
    assert examples.classes == ["down", "dwon", "up"]
    assert examples.texts[12:] == ["Sales -5%", "Sales +5%", long.strip()]
    assert examples.targets.tolist() == [2, 2, 0] * 4 + [0, 2, 1]
    assert "1, from line 17" in notes[0] and "other: 3." in notes[1] and "line 20 has the label 'dwon'" in notes[2]


def test_whole_numbers_are_classes_and_fractions_are_scores(tmp_path):
    assert read(tmp_path, ["1", "1.0", "-1", "+1"] * 3)[0].classes == ["-1", "1"]
    assert read(tmp_path, ["1", "0"] * 5, target="score")[0].targets.tolist() == [1, 0] * 5
    scores, _ = read(tmp_path, ["0,459", "−0,5"] * 5, ("Twice", "1"), ("Twice", "0"), ("Total", "0,8"))
    assert not scores.classes and scores.targets.tolist() == [0.459, -0.5] * 5 + [0.5]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["up", "down"], "2 different texts"),
        (["up"] * 12, "the same label"),
        (list("abcdefghijkl"), "12 different labels"),
        (["0.5", "0.1"] * 6 + ["high"], "line 14: the label 'high' is not a number"),
        (["0.5", "1,200"] * 6, "line 3: the label '1,200'"),
    ],
)
def test_a_file_that_cannot_be_learned_from_says_why(tmp_path, labels, cause):
    with pytest.raises(UserError, match=rf"labels\.csv.*{cause}"):
        read(tmp_path, labels)


def test_near_copies_share_a_fold():
    texts = [text for text, _ in made_up(MOODS, 10, length=4)]
    fold = folds([*texts, *(f"{text}, the report said" for text in texts)], 5)
    assert set(fold) == {0, 1, 2, 3, 4} and fold[:30].tolist() == fold[30:].tolist()
