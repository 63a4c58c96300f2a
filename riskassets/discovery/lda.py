"""Latent Dirichlet allocation: topics as words that occur together."""

import polars as pl

from riskassets.discovery.shape import Discovery, Tools
from riskassets.discovery.texts import Texts
from riskassets.discovery.words import TOP_WORDS, words_of
from riskassets.errors import needing_extra

with needing_extra("discovery"):
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel

FEWEST_TEXTS = 20


def discover(texts: Texts, tools: Tools, topics: int | None) -> Discovery:
    texts.require(FEWEST_TEXTS, "lda")
    count = topics or min(80, round(len(texts) ** 0.5 / 2))
    words = texts.table.select(words_of(pl.col("text"))).to_series().to_list()
    dictionary = Dictionary(words)
    bags = [dictionary.doc2bow(text) for text in words]
    model = LdaModel(bags, count, dictionary, passes=5, eval_every=None, random_state=tools.seed)
    best = [[word for word, _ in model.show_topic(topic, TOP_WORDS)] for topic in range(count)]
    found = pl.DataFrame({"topic_no": range(1, count + 1), "label": [", ".join(w[:3]) for w in best], "words": best})
    return Discovery(found, texts.table.select("text_id", topic_no=model.inference(bags)[0].argmax(axis=1) + 1))
