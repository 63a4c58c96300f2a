"""Latent Dirichlet allocation: topics as words that occur together."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice, pairwise

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from riskassets.discovery.clusters import BATCH, k_means, nearest, sums
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts
from riskassets.discovery.words import TOP_WORDS, coherence, text_frequencies, with_labels, word_counts
from riskassets.errors import UserError, needing_extra

with needing_extra("discovery"):
    from gensim.models import LdaModel

    from riskassets.discovery.word_clouds import word_clouds

MOST_TOPICS = 100
FITTED, SWEEP_FITTED, MOST_CHUNKS = 20_000, 4000, 60_000  # texts that a model is fitted on, and chunks of them
MOST_WORDS, CLOUD_WORDS = 20_000, 20
COMMON = 0.2  # a word in a larger share of the texts is boilerplate
CAPTION_REPEATS = 3  # a caption names the risk, and much of the body only its consequences
PASSES, ITERATIONS, STARTING_ROUNDS = 3, 25, 10
UNITS = ("whole", "50", "100", "200")


@dataclass(frozen=True)
class Setting:
    unit: str
    topics: int
    alpha: float | None  # None is 1 / topics
    eta: float | None


def discover(
    texts: Texts,
    tools: Tools,
    topics: int | None,
    unit: str | None,
    alpha: float | None,
    eta: float | None,
    sweep: bool,
) -> Discovery:
    count, distinct = texts.topic_count(topics, MOST_TOPICS, "lda"), texts.distinct(tools.seed).table
    fitted = distinct.head(FITTED)
    vocabulary = _vocabulary(fitted["text"], count, texts.source)
    setting, tables, notes = Setting(unit or "whole", count, alpha, eta), {}, []
    if sweep:
        choices: dict[str, list] = {
            "unit": [] if unit else list(UNITS),
            "topics": [] if topics else [max(2, count // 4), max(2, count // 2), count * 3 // 2],
            "alpha": [] if alpha else [0.1, 0.5],
            "eta": [] if eta else [0.1, 0.5],
        }
        setting, tables["sweep"] = _swept(setting, choices, distinct, vocabulary, tools)
        chosen = " ".join(f"--{name} {value}" for name, value in asdict(setting).items() if value)
        notes.append(f"The sweep tried {len(tables['sweep'])} settings (sweep.csv), and chose: {chosen}")
    with tools.progress("fitting", "pass") as advance:
        model = _fitted(_documents(fitted, setting.unit, vocabulary), vocabulary, setting, tools, advance)
    with tools.progress("assigning", "text") as advance:
        assigned = distinct.select("text", "caption", topic_no=_likeliest(model, distinct, vocabulary, advance))
    weights = [dict(model.show_topic(topic, CLOUD_WORDS)) for topic in range(model.num_topics)]
    words = _top_words(model)
    found = with_labels(pl.DataFrame({"topic_no": range(1, len(words) + 1), "words": words}), assigned)
    notes.append(f"Coherence (NPMI): {coherence(words, fitted['text']):.3f}")
    return Discovery(
        found, texts.table.join(assigned, "text"), tables, {"word_clouds.png": word_clouds(weights)}, notes
    )


def _vocabulary(texts: pl.Series, topics: int, source: str) -> list[str]:
    most = len(texts) * max(COMMON, 3 / topics)  # with few topics, each one's own words are common
    words = text_frequencies(texts).filter(pl.col("texts").is_between(max(2, len(texts) // 2500), most))
    if len(words) < max(TOP_WORDS, topics):
        raise UserError(f"Too little data: only {len(words)} telling words stand in several texts of {source}")
    return words["word"].head(MOST_WORDS).to_list()


def _documents(texts: pl.DataFrame, unit: str, vocabulary: list[str]) -> csr_array:
    """Word counts of the texts, or chunks of them."""

    def chunks(length: int) -> Iterator[str]:
        for words in map(str.split, texts["text"]):
            yield from (" ".join(words[at : at + length]) for at in range(0, len(words), length))

    if unit != "whole":
        return word_counts(pl.Series(list(islice(chunks(int(unit)), MOST_CHUNKS))), vocabulary)
    text, caption = (word_counts(texts[column], vocabulary) for column in ("text", "caption"))
    return text + CAPTION_REPEATS * caption


def _bags(counts: csr_array) -> list[list[tuple[int, float]]]:
    rows = pairwise(counts.indptr)
    return [list(zip(counts.indices[a:b].tolist(), counts.data[a:b].tolist(), strict=True)) for a, b in rows]


def _fitted(
    counts: csr_array, vocabulary: list[str], setting: Setting, tools: Tools, advance: Callable[[int, int], None]
) -> LdaModel:
    """It starts from a k-means of the TF-IDF, which keeps apart the small topics that a random start blurs."""
    counts = counts[np.diff(counts.indptr) > 0]
    if counts.shape[0] < setting.topics:
        raise UserError(f"Too little data: only {counts.shape[0]} texts have words that other texts have too")
    rarity = np.log((counts.shape[0] + 1) / (counts > 0).sum(axis=0).clip(1)).astype(np.float32)
    weighted = counts.log1p() * rarity
    weighted = (weighted / np.sqrt((weighted * weighted).sum(axis=1))[:, None]).tocsr()
    centres = k_means(weighted, setting.topics, STARTING_ROUNDS, lambda *_: None)
    model = LdaModel(
        num_topics=len(centres),
        id2word=dict(enumerate(vocabulary)),
        alpha=setting.alpha or "symmetric",
        eta=setting.eta,
        iterations=ITERATIONS,
        update_every=0,  # with decay=0: plain batch passes
        decay=0,
        eval_every=None,
        random_state=tools.seed,
    )
    model.state.sstats[:] = sums(counts, nearest(weighted, centres), len(centres))
    model.sync_state()
    bags = _bags(counts)
    for done in range(1, PASSES + 1):
        model.update(bags)
        advance(done, PASSES)
    return model


def _top_words(model: LdaModel) -> list[list[str]]:
    return [[word for word, _ in model.show_topic(topic, TOP_WORDS)] for topic in range(model.num_topics)]


def _likeliest(
    model: LdaModel, texts: pl.DataFrame, vocabulary: list[str], advance: Callable[[int, int], None]
) -> pl.Series:
    """Null for a text with no word of the vocabulary."""
    found: list[int] = []
    for batch in texts.iter_slices(BATCH):
        counts = _documents(batch, "whole", vocabulary)
        found += np.where(np.diff(counts.indptr), model.inference(_bags(counts))[0].argmax(axis=1) + 1, 0).tolist()
        advance(len(found), len(texts))
    return pl.Series(found).replace(0, None)


def perplexity(model: LdaModel, counts: csr_array, seed: int) -> float:
    """Of a random half of each text's words, given the other half: the same test whatever the model's unit."""
    seen = counts.copy()
    seen.data = np.random.default_rng(seed).binomial(counts.data.astype(int), 0.5).astype(np.float32)
    hidden, mixtures = (counts - seen).tocoo(), model.inference(_bags(seen))[0]
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    likelihoods = np.einsum("ij,ji->i", mixtures[hidden.row], model.get_topics()[:, hidden.col])
    return float(np.exp(-(hidden.data @ np.log(likelihoods)) / max(hidden.data.sum(), 1)))


def _swept(
    best: Setting, choices: dict[str, list], texts: pl.DataFrame, vocabulary: list[str], tools: Tools
) -> tuple[Setting, pl.DataFrame]:
    """Varies one thing at a time, and keeps the best by coherence and perplexity, each scaled to its range."""
    held_out = min(len(texts) // 5, 1000)
    unseen, rest = word_counts(texts["text"].head(held_out), vocabulary), texts.slice(held_out, SWEEP_FITTED)
    scores: dict[Setting, tuple[float, float]] = {}
    with tools.progress("sweep", "model") as advance:
        for name, values in choices.items():
            candidates = list(dict.fromkeys([best, *(replace(best, **{name: value}) for value in values)]))
            for setting in (one for one in candidates if one not in scores):
                counts = _documents(rest, setting.unit, vocabulary)
                model = _fitted(counts, vocabulary, setting, tools, lambda *_: None)
                together = coherence(_top_words(model), rest["text"])
                scores[setting] = together, perplexity(model, unseen, tools.seed)
                advance(len(scores), sum(map(len, choices.values())))
            merits = np.array([scores[one] for one in candidates]) * [1, -1]
            best = candidates[(merits / np.ptp(merits, axis=0).clip(1e-9)).sum(axis=1).argmax()]
    rows = [
        asdict(replace(one, alpha=one.alpha or 1 / one.topics, eta=one.eta or 1 / one.topics))
        | {"coherence": round(together, 4), "perplexity": round(surprise, 1), "chosen": one == best}
        for one, (together, surprise) in scores.items()
    ]
    return best, pl.DataFrame(rows)
