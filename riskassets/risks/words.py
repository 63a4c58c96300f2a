"""A sentence's own words. They let a user's type learn what the encoder was never taught to keep."""

import re
import zlib
from collections.abc import Iterable
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

WORD_SLOTS = 1 << 14
_STEM = re.compile(r"([^\W\d_]{1,6})[^\W\d_]*")  # a word is known by its first six letters


def word_features(texts: Iterable[str]) -> csr_array:
    """A row of length 1 for each text, with equal values in the slots that its words hash to."""
    slots = [sorted({zlib.crc32(stem.encode()) % WORD_SLOTS for stem in _STEM.findall(text.lower())}) for text in texts]
    sizes = np.array([len(row) for row in slots], np.int64)
    values = np.repeat(sizes.clip(1) ** -0.5, sizes).astype(np.float32)
    columns = np.fromiter(chain.from_iterable(slots), np.int32)
    return csr_array((values, columns, np.r_[0, sizes.cumsum()]), shape=(len(slots), WORD_SLOTS))


def rarity(words: csr_array) -> np.ndarray:
    """Each slot's inverse document frequency."""
    return 1 + np.log((1 + words.shape[0]) / (1 + np.bincount(words.indices, minlength=WORD_SLOTS)))
