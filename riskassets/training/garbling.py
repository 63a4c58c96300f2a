"""Altered sentences, so that a student meets far more wordings than the labels have."""

import re

import torch
from torch import Tensor
from torch.nn import functional

from riskassets.devices import DEVICE
from riskassets.training.lessons import Tokens

MOVED_SENTENCES = 0.1
SPLICED_SENTENCES = 0.4
SWAPPED_WORDS = 0.15
NEIGHBOURS = 24
FIRST_UNCOMMON_WORD = 2100  # BERT's vocabulary has marks and letters first, and then words by frequency
DROPPED_WORDS, ADDED_NAMES = 0.12, 0.007


class Blurrer:
    """Changes that are slight enough to keep a sentence's label, made anew in each step."""

    def __init__(self, vocabulary: list[str]) -> None:
        def matching(pattern: str) -> Tensor:
            return torch.tensor(
                [n for n, token in enumerate(vocabulary) if re.fullmatch(pattern, token)], device=DEVICE
            )

        self.separator, self.name_parts = vocabulary.index("[SEP]"), (matching("[a-z]{2}"), matching("##[a-z]"))

    def __call__(self, tokens: Tokens) -> Tokens:
        """Drops words, and adds made-up initials: "AIG" is the tokens of "AI" and a letter, and names no risk."""
        dropping, naming = torch.rand(2, len(tokens.ids), device=DEVICE)
        named = (naming < ADDED_NAMES) & (tokens.ids != self.separator)
        places = ((dropping >= DROPPED_WORDS) | (tokens.ids <= self.separator)) + len(self.name_parts) * named
        ids, ends = tokens.ids.repeat_interleave(places), places.cumsum(0)[named]
        for back, parts in enumerate(reversed(self.name_parts), 1):
            ids[ends - back] = parts[torch.randint_like(ends, len(parts))].to(ids.dtype)
        return Tokens(ids, torch.zeros_like(tokens.lengths).index_add_(0, tokens.owners, places))


class Garbler:
    """Changes that may alter a sentence's types, so a teacher has to answer for them."""

    def __init__(self, vocabulary: list[str], token_table: Tensor) -> None:
        self.comma, self.separator = vocabulary.index(","), vocabulary.index("[SEP]")
        self.table = functional.normalize(token_table.to(DEVICE))
        self.is_word = torch.tensor([token.isalpha() and token.isascii() for token in vocabulary], device=DEVICE)
        self.is_word[:FIRST_UNCOMMON_WORD] = False

    def __call__(self, tokens: Tokens) -> Tokens:
        moved = _move_sentences(tokens)
        return Tokens(self._swap_words(self._splice(moved)), moved.lengths)

    def _splice(self, tokens: Tokens) -> Tensor:
        """Writes a stretch from anywhere else over up to half of a sentence."""
        place = torch.arange(len(tokens.ids), device=DEVICE)
        chance, size, where = torch.rand(3, len(tokens.lengths), device=DEVICE)
        room = tokens.lengths - 2
        length = (size * room / 2).long() * (chance < SPLICED_SENTENCES)
        start = tokens.starts + 1 + (where * (room - length)).long()
        inside = (place >= start[tokens.owners]) & (place < (start + length)[tokens.owners])
        other = tokens.ids[(place + torch.randint_like(start, len(place))[tokens.owners]) % len(place)]
        return torch.where(inside, other.masked_fill(other <= self.separator, self.comma), tokens.ids)

    def _swap_words(self, ids: Tensor) -> Tensor:
        """Puts words of a like meaning in the place of some."""
        swapped = self.is_word[ids] & (torch.rand(len(ids), device=DEVICE) < SWAPPED_WORDS)
        words, which = ids[swapped].unique(return_inverse=True)
        nearest = (self.table[words] @ self.table.T * self.is_word).topk(NEIGHBOURS).indices
        return ids.masked_scatter(swapped, nearest[which, torch.randint_like(which, NEIGHBOURS)].to(ids.dtype))


def _move_sentences(tokens: Tokens) -> Tokens:
    """Some sentences give way to one from another risk factor."""
    rows = torch.arange(len(tokens.lengths), device=DEVICE)
    moved = torch.rand(len(rows), device=DEVICE) < MOVED_SENTENCES
    return tokens.take(torch.where(moved, torch.randint_like(rows, len(rows)), rows))
