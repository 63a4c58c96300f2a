import shutil
from dataclasses import replace

import pytest
import requests

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from riskassets.signals.examples import Examples  # noqa: E402
from riskassets.signals.sentiment import fitting, pretraining, training  # noqa: E402
from riskassets.signals.sentiment.comparisons import with_comparison  # noqa: E402
from riskassets.signals.sentiment.settings import Settings  # noqa: E402
from riskassets.signals.sentiment.tokens import Tokens  # noqa: E402
from riskassets.signals.sentiment.tones import polarities  # noqa: E402
from riskassets_tests.explorer.serving import exploring  # noqa: E402
from riskassets_tests.running import query, riskassets  # noqa: E402
from riskassets_tests.signals.labelled import FILLER, MOODS, classified, made_up, write_labels  # noqa: E402

ROWS = made_up(MOODS, 40)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A tiny BERT that knows nothing."""
    folder, threads = tmp_path_factory.mktemp("bert"), torch.get_num_threads()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER.split(), *" ".join(MOODS.values()).split()]
    transformers.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    torch.set_num_threads(1)
    yield str(folder)
    torch.set_num_threads(threads)


def train(warehouse, base, rows, *options):
    data = write_labels(warehouse.parent / "labels.csv", rows)
    settings = ["--base", base, "--epochs", 30, "--rate", 0.01, *options]
    return riskassets("train", "sentiment", "--data", data, "--warehouse", warehouse, *settings)


@pytest.fixture(scope="module")
def trained(sample_warehouse, tmp_path_factory, base):
    folder = shutil.copytree(sample_warehouse, tmp_path_factory.mktemp("sentiment") / "warehouse")
    outcome = train(folder, base, ROWS, "--filing-sentences", 20)
    assert outcome.status == 0 and "Pre-training" in outcome.err and "held out: accuracy" in outcome.out, outcome
    return folder


def test_lines_and_articles_get_labels(trained):
    texts = [text for text, _ in ROWS[:3]]
    *lines, blank = classified(trained, "-", "--model", "sentiment", lines="\n".join(texts) + "\n\n")
    assert [(line["text"], line["label"]) for line in lines] == ROWS[:3] and blank["label"] is None
    (article,) = classified(trained, "-", "--model", "sentiment", "--article", lines="\n".join(texts))
    assert article["scores"]["negative"] == pytest.approx(sum(one["scores"]["negative"] for one in lines) / 3, abs=1e-3)


def test_every_factor_has_the_tone_that_classify_gives_its_caption_and_none_is_read_twice(trained):
    rows = query(trained, "select caption, label, tone, attention from risk_factors natural left join factor_tones")
    answers = classified(trained, "-", "--model", "sentiment", lines="\n".join(row[0] for row in rows))
    for (caption, label, tone, attention), answer in zip(rows, answers, strict=True):
        assert tone == pytest.approx(answer["scores"]["positive"] - answer["scores"]["negative"], abs=1e-3)
        assert (label, len(attention), max(attention)) == (answer["label"], len(caption.split()), 100)
    assert f"{len(rows)} risk factors; 0 captions were new" in riskassets("tones", "--warehouse", trained).out


def test_tones_and_attention_are_shown(trained, tmp_path):
    ((filing, factors),) = query(trained, "select filing_id, count(*) from risk_factors group by 1 order by 1 limit 1")
    with exploring(trained) as site:
        assert requests.get(f"{site}/filing/{filing}").text.count('class="badge tone"') == factors
        assert requests.get(f"{site}/tone?filing={filing}").text.count("<blockquote") == factors
        page = requests.get(f"{site}/tone?type=cyberattack").text
        assert "Most negative" in page and 'class="attention-4"' in page and "have no tone yet" not in page
        assert len(requests.get(f"{site}/tone?filing={filing}&csv=tones").text.splitlines()) == factors + 1
    riskassets("attention", "<script> profit rose", "--output", tmp_path / "a.html", "--warehouse", trained)
    page = (tmp_path / "a.html").read_text()
    assert page.count(">Head ") == 4 and "profit → rose" in page and "<script>" not in page


def test_a_failed_training_keeps_the_model_and_a_new_one_drops_its_tones(trained, base, tmp_path):
    warehouse = shutil.copytree(trained, tmp_path / "warehouse")
    failed = train(warehouse, tmp_path, ROWS)
    assert failed.status == 1 and "cannot be loaded as a BERT-like encoder" in failed.err
    assert classified(warehouse, "-", "--model", "sentiment", lines=ROWS[0][0])[0]["label"] == "negative"
    scores = {"negative": 20.5, "neutral": 50, "positive": 80}
    assert train(warehouse, base, [(text, scores[label]) for text, label in ROWS], "--no-tones").status == 0
    answers = classified(warehouse, "-", "--model", "sentiment", lines="\n".join(text for text, _ in ROWS[:3]))
    assert [answer["label"] for answer in answers] == pytest.approx([20.5, 50, 80], abs=10)
    assert query(warehouse, "select count(*) from factor_tones") == [(0,)]
    assert len([path for path in (warehouse / "models/sentiment").iterdir() if path.is_dir()]) == 1


def test_layers_thaw_from_the_top_and_lower_ones_learn_more_slowly(base):
    encoder = training.load_checkpoint(Settings(base))[0].base_model
    biases = [layer.output.dense.bias for layer in fitting.layers_of(encoder)]
    seen = []

    def loss_of(_rows, _width):
        seen.append([-bias[0].item() for bias in biases])
        return sum(bias[0] for bias in biases)

    settings = Settings(rate=1e-3, warm_up=0.4, discrimination=0.5, thaw=0.8)
    fitting.fit(encoder, encoder, loss_of, [(None, 0)] * 10, settings, "Test")
    lower, upper = torch.tensor(seen).diff(dim=0).T * 1e3
    assert upper[:4].tolist() == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.01) and upper[-1] < 0.4
    assert not lower[:4].any() and (lower / upper)[4:].tolist() == pytest.approx([0.5] * 5, abs=0.05)


def test_pretraining_learns_to_guess_words_and_never_reads_those_held_out(base, monkeypatch):
    settings, texts = Settings(base, pretraining_epochs=40, epochs=1, min_steps=0), ["profit rose strong"] * 64
    language_model, tokenizer = training.load_checkpoint(settings)
    batch = Tokens(tokenizer, texts).take(torch.arange(64), 5)
    before = pretraining.guessing_loss(language_model, tokenizer, *batch)
    pretraining.pretrain(language_model, tokenizer, texts, settings)
    assert pretraining.guessing_loss(language_model, tokenizer, *batch) < before - 0.1

    read, examples = [], Examples.of(ROWS)
    monkeypatch.setattr(training, "pretrain", lambda _model, _tokenizer, texts, _settings: read.extend(texts))
    _, answers = training.train_and_test(examples, replace(settings, pretraining_epochs=1))
    tested = examples[answers[:, 0] >= 0].texts
    assert tested and sorted(read + tested) == sorted(examples.texts)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Sales were $950 million in 2023, compared with $1.2 billion in 2022.", " (down)"),
        ("Sales rose 4 % to EUR2 .1 m ( USD 0.9 m ) from EUR995 ,000 .", " (up)"),
        ("The net loss was €3m, against €7m.", " (improved)"),
        ("It made a loss of $1m versus a profit of $0.5m.", " (worsened)"),
        ("The margin was a negative 2.3% compared to 1.1%.", " (worsened)"),
        ("Output in 2023 was flat compared to 2022.", ""),
        ("Prices range from $5 to $9.", ""),
    ],
)
def test_a_comparison_of_figures_is_put_in_a_word(text, word):
    assert with_comparison(text) == text + word


def test_a_tone_needs_classes_whose_names_give_their_sign():
    assert polarities(["Bearish", "Bullish", "none", "very_positive"]).tolist() == [-1, 1, 0, 1]
    assert polarities(["-1", "0", "1"]).tolist() == [-1, 0, 1]
    assert polarities(["0", "1", "2"]) is None
