"""Texts as tokens on the device, in batches of like length, so that little time goes to padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from riskassets.devices import DEVICE

MAX_TOKENS = 128
SORTED_TOGETHER = 20  # batches


class Tokens:
    def __init__(self, tokenizer: Any, texts: Sequence[str]) -> None:
        encoded = tokenizer(list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="np")
        self.lengths = encoded["attention_mask"].sum(1)
        self._ids = torch.tensor(encoded["input_ids"], device=DEVICE)
        self._present = torch.tensor(encoded["attention_mask"], device=DEVICE)

    def shuffled(self, size: int, epochs: int, seed: int) -> list[tuple[Tensor, int]]:
        """Each batch's rows and width."""
        random, batches = np.random.default_rng(seed), []
        for _ in range(epochs):
            pools = _cut(random.permutation(len(self.lengths)), size * SORTED_TOGETHER)
            epoch = [batch for pool in pools for batch in _cut(pool[self.lengths[pool].argsort(kind="stable")], size)]
            batches += [epoch[place] for place in random.permutation(len(epoch))]
        return self._on_device(batches)

    def by_length(self, size: int) -> list[tuple[Tensor, int]]:
        return self._on_device(_cut(self.lengths.argsort(kind="stable"), size))

    def take(self, rows: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """The ids, and which of them are not padding."""
        return self._ids[rows, :width], self._present[rows, :width]

    def _on_device(self, batches: list[np.ndarray]) -> list[tuple[Tensor, int]]:
        rows = torch.tensor(np.concatenate(batches), device=DEVICE).split([len(batch) for batch in batches])
        return [(part, int(self.lengths[batch].max())) for part, batch in zip(rows, batches, strict=True)]


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // size))
