"""BERTopic's method: cluster the texts' embeddings, and describe each cluster by the words that set it apart."""

import numpy as np
import polars as pl

from riskassets.discovery.asking import ask, clipped
from riskassets.discovery.clusters import Groups, k_means, merged, nearest, sums
from riskassets.discovery.named import Named, topics_of
from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts, Vectors, unit
from riskassets.discovery.topic_map import topic_map
from riskassets.discovery.words import TOP_WORDS, distinctive_words, with_labels
from riskassets.errors import UserError, needing_extra
from riskassets.llm import Prompt, Usage
from riskassets.risks.own_model import find_own_model

with needing_extra("discovery"):
    from sklearn.manifold import TSNE

MOST_TOPICS = 150
FITTED, UMAP_FITTED = 100_000, 10_000  # texts; the rest join the nearest group
SEEDS, ROUNDS = 2000, 4  # the small groups that are merged into topics
DESCRIBING = 150  # texts of a topic that its words are drawn from
EXAMPLES, EXAMPLE_CHARACTERS = 5, 250
NAMING = Prompt(
    "You are given a topic that was found in a collection of texts: its most telling words, and some typical texts. "
    "Give it a name of two to five words, and describe it in one sentence. Name no company.",
    Named,
    answer_tokens=50,
)


def estimate(texts: Texts, tools: Tools, topics: int | None, **_: object) -> Usage:
    material = {"words": ["x" * 8] * TOP_WORDS, "texts": ["x" * EXAMPLE_CHARACTERS] * EXAMPLES}
    return NAMING.estimate(material) * texts.topic_count(topics, MOST_TOPICS, "bertopic")


def discover(texts: Texts, tools: Tools, topics: int | None, embedding_model: str | None, clustering: str) -> Discovery:
    count, distinct = texts.topic_count(topics, MOST_TOPICS, "bertopic"), texts.distinct(tools.seed)
    vectors = _embedded(distinct, embedding_model, tools)
    if (vectors == vectors[0]).all():
        raise UserError(f"Too little data: the texts of {texts.source} all read the same to the encoder")
    vectors = unit(vectors - vectors.mean(axis=0))  # what all the texts share says nothing of any topic
    smallest = max(2, round(min(len(distinct), FITTED) ** 0.5 / 12))
    if clustering == "hdbscan":
        groups = _by_library(distinct, vectors, topics, smallest, tools.seed)
    else:
        groups = _by_linkage(vectors, count, smallest, tools)
    numbers = _numbered(groups, smallest)
    if not numbers.any():
        raise UserError(f"Too little data: no {smallest} texts of {texts.source} are alike enough to make a topic")
    centres = unit(sums(vectors, numbers, numbers.max() + 1))
    read = distinct.table.with_columns(
        topic_no=pl.Series(numbers).replace(0, None), typical=np.einsum("ij,ij->i", vectors, centres[numbers])
    )
    found = _described(read).hstack(_places(centres[1:], tools.seed))
    found = _named(found, read, tools) if tools.llm else found
    assignments = texts.table.join(read.select("text", "topic_no"), "text")
    sized = found.join(assignments.group_by("topic_no").len("size"), "topic_no", maintain_order="left")
    return Discovery(found, assignments, files={"topic_map.svg": topic_map(sized.to_dicts()).encode()})


def _embedded(texts: Texts, name: str | None, tools: Tools) -> Vectors:
    if not name:
        return texts.embeddings
    model, parts = find_own_model(name), []
    with tools.progress("embedding", "text") as advance:
        for part in texts.table.iter_slices(256):
            parts.append(unit(model.embed(part["text"].to_list())))
            advance(sum(map(len, parts)), len(texts))
    return np.concatenate(parts)


def _by_linkage(vectors: Vectors, count: int, smallest: int, tools: Tools) -> Groups:
    fitted = vectors[:FITTED]
    with tools.progress("clustering", "round") as advance:
        seeds = k_means(fitted, min(len(fitted), max(SEEDS, 3 * count)), ROUNDS, advance)
    own = nearest(vectors, seeds)
    return merged(seeds, np.bincount(own[:FITTED], minlength=len(seeds)), count, smallest)[own]


def _by_library(texts: Texts, vectors: Vectors, count: int | None, smallest: int, seed: int) -> Groups:
    """The bertopic package with its usual UMAP and HDBSCAN. An outlier is -1."""
    with needing_extra("bertopic"):
        from bertopic import BERTopic
        from umap import UMAP

    reducer = UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=seed)
    model = BERTopic(umap_model=reducer, min_topic_size=smallest, nr_topics=count and count + 1)
    fitted = vectors[:UMAP_FITTED]
    groups = np.array(model.fit_transform(texts.table["text"].head(UMAP_FITTED).to_list(), fitted)[0])
    return groups[nearest(vectors, fitted)]


def _numbered(groups: Groups, smallest: int) -> Groups:
    """From 1 by size, with 0 for an outlier."""
    names, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sizes = np.where((names < 0) | (sizes < smallest), 0, sizes)
    return np.where(sizes, (-sizes).argsort(kind="stable").argsort() + 1, 0)[places]


def _described(read: pl.DataFrame) -> pl.DataFrame:
    words = distinctive_words(read.filter(pl.int_range(pl.len()).over("topic_no") < DESCRIBING))
    topics = read.select(pl.col("topic_no").drop_nulls().unique()).join(words, "topic_no", "left").sort("topic_no")
    return with_labels(topics.with_columns(pl.col("words").fill_null([])), read)


def _named(topics: pl.DataFrame, read: pl.DataFrame, tools: Tools) -> pl.DataFrame:
    """A topic that the LLM gives no name keeps its label."""
    typical = read.sort("typical", descending=True, maintain_order=True).group_by("topic_no")
    examples = dict(typical.agg(pl.col("text").head(EXAMPLES)).rows())
    questions = [
        (NAMING, {"words": words, "texts": [clipped(text, EXAMPLE_CHARACTERS) for text in examples[number]]})
        for number, words in topics["topic_no", "words"].rows()
    ]
    names = [next(iter(topics_of([one] if one else [])), None) for one in ask(tools, "naming", questions)]
    return topics.with_columns(
        label=pl.Series([one.name if one else label for one, label in zip(names, topics["label"], strict=True)]),
        description=pl.Series([one.description if one else None for one in names], dtype=pl.String),
    )


def _places(centres: Vectors, seed: int) -> pl.DataFrame:
    """Each topic's place on a map, from 0 to 1, with alike topics near each other."""
    if len(centres) > 3:
        spread = TSNE(perplexity=min(12, len(centres) / 3), method="exact", random_state=seed)
        points = spread.fit_transform(centres).astype(float)
    else:
        points = np.array([[0, 0], [1, 0.1], [0.5, 1]])[: len(centres)]
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-9)
    return pl.DataFrame(points.round(3), ["map_x", "map_y"], orient="row")
