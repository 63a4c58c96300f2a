import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from riskassets.filings.sources import SAMPLE_FOLDER
from riskassets.risks.calibration import load_calibration
from riskassets.risks.context import no_context
from riskassets.risks.model import Model
from riskassets.risks.taxonomy import shipped_taxonomy
from riskassets.training.labels import ADDED_LABELS, is_dev, is_held_out, of_companies, read_hashed_labels
from riskassets_tests.running import CYBER, RATES, riskassets


def test_added_labels_are_of_known_types_and_no_dev_company():
    added = read_hashed_labels(ADDED_LABELS)
    assert not of_companies(added, is_dev).any()
    assert set(added["types"].explode().drop_nulls()) == set(shipped_taxonomy()["risk_type"])
    assert added["hash"].str.contains("^[0-9a-f]{16}$").all()


@pytest.fixture
def inputs(tmp_path):
    """A corpus of one made-up company, and made-up excerpts of trained, held-out and dev companies."""
    folder = shutil.copytree(SAMPLE_FOLDER, tmp_path / "corpus/sample")
    manifest = pl.read_csv(folder / "manifest.csv").head(1)
    manifest.with_columns(cik=next(c for c in range(1, 99) if not is_dev(c) and not is_held_out(c))).write_csv(
        folder / "manifest.csv"
    )
    lines = [
        {"cik": cik, "excerpt": cik, "paragraph": 2 * number + place, "text": text, "types": [name]}
        | {"primary_type": None if place else name}
        for cik in range(1, 9)
        for number, (name, factor) in enumerate([("cyberattack", CYBER), ("interest_rates", RATES)])
        for place, text in enumerate(factor)
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "corpus", tmp_path / "labels.jsonl"


def test_one_command_trains_a_model_that_runs_the_same_without_torch(inputs, tmp_path):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from riskassets.training.networks import fast_arithmetic
    from riskassets.training.recipe import Recipe

    options = ("--corpus", inputs[0], "--labels", inputs[1], "--output", tmp_path / "out", "--work", tmp_path / "work")
    assert riskassets("retrain", *options).status == 0
    recipe, model = Recipe(*inputs, tmp_path / "work"), Model(tmp_path / "out")
    assert not of_companies(recipe.labelled, is_dev).any()
    sentences = recipe.unlabelled.head(30)
    with torch.no_grad(), fast_arithmetic():
        trained = recipe.student().encoder(recipe.lessons(sentences).tokens).numpy()
    assert np.abs(model.embed(sentences["text"].to_list()) / 127 - trained).mean() < 0.02
    calibration = load_calibration(tmp_path / "out/calibration.parquet")
    assert calibration.types == model.types and set(calibration.table["model"]) == {model.version}
    # A few steps on a few sentences are enough to learn which of the 80 types occur at all.
    [(_, reading)] = model.read(model.embed([CYBER[0]]), no_context(1))
    assert model.types[reading.mention.argmax()] in ("cyberattack", "interest_rates")


def test_a_teacher_gives_unlabelled_sentences_targets_and_leaves_labels_their_share(inputs, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from riskassets.training.fitting import Schedule
    from riskassets.training.recipe import TEACHER_SHARE, Recipe, trainable

    for name in ("TEACHER_FIRST", "TEACHER_SECOND"):
        monkeypatch.setattr(f"riskassets.training.recipe.{name}", Schedule(0.3, 8, 1e-4, 1e-3))
    monkeypatch.setattr(torch.nn.Module, "compile", lambda _: None)  # it takes minutes
    recipe = Recipe(*inputs, tmp_path / "work", with_teacher=True)
    labels, taught = recipe.lessons(trainable(recipe.labelled)).mentions, recipe.distilled_lessons().mentions
    assert len(taught) > len(labels) and ((taught > 0) & (taught < 1)).all()
    assert (taught[: len(labels)] - labels).abs().max() <= TEACHER_SHARE


def test_without_the_extra_it_names_the_install_command(inputs):
    script = "import sys; sys.modules['torch'] = None; from riskassets.cli import main; main()"
    options = ("retrain", "--corpus", inputs[0], "--labels", inputs[1])
    outcome = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert outcome.returncode == 1 and 'pip install "riskassets[train]"' in outcome.stderr
