"""What a network is trained on, as tensors on the device that trains it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import polars as pl
import torch
from tokenizers import Tokenizer
from torch import Tensor

from riskassets.devices import DEVICE
from riskassets.risks.context import context_spans

MAX_TOKENS = 160


def runs(starts: Tensor, lengths: Tensor) -> Tensor:
    """The numbers from each start on, so many of each, end to end."""
    shifts = (starts - lengths.cumsum(0) + lengths).repeat_interleave(lengths)
    return torch.arange(len(shifts), device=DEVICE) + shifts


@dataclass
class Tokens:
    """Sentences' token ids end to end, so that no work is padding."""

    ids: Tensor
    lengths: Tensor

    @cached_property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @cached_property
    def owners(self) -> Tensor:
        """Each token's sentence."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.ids))

    def take(self, rows: Tensor) -> "Tokens":
        return Tokens(self.ids[runs(self.starts[rows], self.lengths[rows])], self.lengths[rows])

    def pooled(self, states: Tensor, reduction: str) -> Tensor:
        """From a row for each token to a row for each sentence."""
        return torch.segment_reduce(states.float(), reduction, lengths=self.lengths, unsafe=True)


@dataclass
class Lessons:
    """Sentences in their risk factors, with what a network should say of them. NaN marks a missing target."""

    tokens: Tokens
    spans: Tensor  # those of `context.py`, counted from the sentence's own row
    opens_factor: Tensor
    mentions: Tensor  # (sentences, types)
    primary: Tensor  # (sentences, types)
    general: Tensor  # (sentences, size): what the end of the embedding should point to

    @classmethod
    def of(cls, sentences: pl.DataFrame, types: Sequence[str], tokenizer: Tokenizer) -> "Lessons":
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        parts = (tokenizer.encode_batch_fast(part["text"].to_list()) for part in sentences.iter_slices(10_000))
        ids = pl.Series([encoding.ids for encoding in chain.from_iterable(parts)], dtype=pl.List(pl.Int32))

        def tensor(values: pl.Series | pl.DataFrame) -> Tensor:
            return torch.tensor(values.to_numpy(), device=DEVICE).contiguous()

        def targets(is_type: list[pl.Expr]) -> Tensor:
            return tensor(sentences.select(**dict(zip(types, is_type, strict=True))).cast(pl.Float32))

        rows = torch.arange(len(sentences), device=DEVICE)
        return cls(
            tokens=Tokens(tensor(ids.explode()), tensor(ids.list.len().cast(pl.Int64))),
            spans=torch.tensor(context_spans(sentences), device=DEVICE) - rows[:, None, None],
            opens_factor=tensor(sentences["factor"].is_first_distinct()),
            mentions=targets([pl.col("types").list.contains(name) for name in types]),
            primary=targets([pl.col("primary_type") == name for name in types]),
            general=torch.empty(len(sentences), 0, device=DEVICE),
        )

    @classmethod
    def joined(cls, parts: Sequence["Lessons"]) -> "Lessons":
        tokens = Tokens(torch.cat([p.tokens.ids for p in parts]), torch.cat([p.tokens.lengths for p in parts]))
        return cls(tokens, *map(torch.cat, zip(*(part._by_sentence() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.spans)

    def batches(self, size: int, shuffle: bool = False) -> Iterator["Lessons"]:
        """Whole risk factors, about `size` sentences at a time."""
        firsts = self.opens_factor.nonzero().flatten()
        sizes = firsts.diff(append=firsts.new_tensor([len(self)]))
        if shuffle:
            order = torch.randperm(len(firsts), device=DEVICE)
            firsts, sizes = firsts[order], sizes[order]
        batch_of_row = (sizes.cumsum(0) // size).repeat_interleave(sizes)
        for rows in runs(firsts, sizes).split(batch_of_row.unique_consecutive(return_counts=True)[1].tolist()):
            yield Lessons(self.tokens.take(rows), *(values[rows] for values in self._by_sentence()))

    def _by_sentence(self) -> tuple[Tensor, ...]:
        return self.spans, self.opens_factor, self.mentions, self.primary, self.general
