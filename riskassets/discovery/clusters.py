"""Grouping vectors of length 1 by their cosine."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, issparse

from riskassets.discovery.texts import Vectors, unit

BATCH = 5000
Groups = NDArray[np.intp]


def sums(rows: Any, groups: Groups, count: int) -> np.ndarray:
    """The total of each group's rows, dense or sparse."""
    members = csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups)))
    return total.toarray() if issparse(total := members @ rows) else total


def nearest(vectors: Any, centres: Vectors) -> Groups:
    batches = range(0, vectors.shape[0], BATCH)
    return np.concatenate([(vectors[at : at + BATCH] @ centres.T).argmax(axis=1) for at in batches])


def k_means(vectors: Any, count: int, rounds: int, advance: Callable[[int, int], None]) -> Vectors:
    """The centres of up to `count` groups. It starts from the first rows, so give them shuffled."""
    centres = unit(sums(vectors[:count], np.arange(count), count))
    for done in range(1, rounds + 1):
        centres = unit(sums(vectors, nearest(vectors, centres), count))
        advance(done, rounds)
    return centres[centres.any(axis=1)]


def merged(centres: Vectors, sizes: np.ndarray, count: int, smallest: int) -> Groups:
    """Joins the nearest groups, by average linkage, for as long as `count` of them have a size of `smallest`.

    Unlike k-means, it leaves a small group apart if nothing is near it, and that is how a new risk starts.
    """
    tree = linkage(centres, "average", "cosine")
    size, large = list(sizes), [int((sizes >= smallest).sum())]
    for left, right in tree[:, :2].astype(int):
        size.append(size[left] + size[right])
        large.append(large[-1] + int(size[-1] >= smallest) - int(size[left] >= smallest) - int(size[right] >= smallest))
    merges = np.flatnonzero(np.array(large) >= min(count, max(large)))[-1]
    return fcluster(tree, len(centres) - merges, "maxclust").astype(np.intp) - 1
