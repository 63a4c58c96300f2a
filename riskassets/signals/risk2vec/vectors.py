"""Word vectors."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from gensim.models import Word2Vec
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from tqdm import tqdm

from riskassets.errors import UserError

SIZE = 200
WINDOW = 30  # so wide that a vector tells a word's subject more than its grammar
MAX_WORDS = 30_000
WORDS_TO_READ = 2_500_000  # a small corpus is read more often
NEIGHBOURS = 10
_PIECE = 1000  # words; gensim drops the end of a long text


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.lower())


@dataclass(frozen=True)
class WordVectors:
    words: list[str]
    vectors: np.ndarray

    @classmethod
    def learn(cls, texts: Sequence[str], seed: int = 0) -> "WordVectors":
        """By skip-gram, on one thread: with more, no two runs agree."""
        pieces = [words[at : at + _PIECE] for words in map(words_of, texts) for at in range(0, len(words), _PIECE)]
        uses = Counter(word for piece in pieces for word in piece)
        if len(uses) < 2:
            raise UserError("The texts have too few words to learn vectors from")
        is_small = uses.total() < 100_000
        model = Word2Vec(
            sg=1,
            vector_size=SIZE,
            window=WINDOW,
            min_count=1 if is_small else 5,
            max_final_vocab=MAX_WORDS,
            sample=1e-3 if is_small else 1e-4,
            alpha=0.05,
            workers=1,
            seed=seed,
        )
        model.build_vocab(pieces)
        pieces *= int(np.clip(round(WORDS_TO_READ / uses.total()), 5, 30))
        model.train(tqdm(pieces, "Word vectors", unit="text", mininterval=2), total_examples=len(pieces), epochs=1)
        return cls(model.wv.index_to_key, model.wv.vectors - model.wv.vectors.mean(0))

    def average(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, in which a word weighs by the logarithm of its count. Zero for a text with no known word."""
        counts = CountVectorizer(analyzer=words_of, vocabulary=self.words, dtype=np.float32).transform(texts)
        counts.data = 1 + np.log(counts.data)
        return normalize((counts @ self.vectors).astype(float))

    def nearest(self) -> pl.DataFrame:
        """Each word's neighbours, by cosine."""
        count, words = min(NEIGHBOURS, len(self.words) - 1), pl.Series(self.words)
        distances, places = NearestNeighbors(n_neighbors=count).fit(normalize(self.vectors)).kneighbors()
        return pl.DataFrame(
            {
                "word": words.gather(np.arange(len(words)).repeat(count)),
                "rank": np.tile(np.arange(1, count + 1), len(words)),
                "neighbour": words.gather(places.ravel()),
                "similarity": (1 - distances.ravel().astype(float) ** 2 / 2).round(4),
            }
        )
