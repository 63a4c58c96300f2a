"""Transformers that are too slow to ship: the teacher, which is fine-tuned on the labels, and the general encoder."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from riskassets.devices import DEVICE, fast_arithmetic
from riskassets.training.lessons import Lessons, Tokens, runs
from riskassets.training.networks import RiskNetwork

WINDOW = 256  # tokens of a risk factor that the teacher reads at once
PASS_TOKENS = 1 << (16 if DEVICE.type == "cuda" else 11)  # padding included


class Transformer(nn.Module):
    """A pretrained encoder with BERT's words, in any order. A sentence's embedding is the mean of its tokens."""

    def __init__(self, name: str, vocabulary: list[str]) -> None:
        super().__init__()
        self.model: Any = AutoModel.from_pretrained(name, attention_probs_dropout_prob=0.0)
        self.model.get_input_embeddings().requires_grad_(False)
        tokenizer: Any = AutoTokenizer.from_pretrained(name)
        marks = {"[CLS]": tokenizer.cls_token, "[SEP]": tokenizer.sep_token}
        own_ids = tokenizer.convert_tokens_to_ids([marks.get(token, token) for token in vocabulary])
        self.own_ids, self.padding = torch.tensor(own_ids, device=DEVICE), tokenizer.pad_token_id

    def forward(self, lessons: Lessons) -> Tensor:
        """Each sentence is read together with its neighbours in the risk factor."""
        windows: list[int] = []
        for length, opens in zip(lessons.tokens.lengths.tolist(), lessons.opens_factor.tolist(), strict=True):
            if opens or windows[-1] + length > WINDOW:
                windows.append(0)
            windows[-1] += length
        return self.read(lessons.tokens, torch.tensor(windows, device=DEVICE))

    def read(self, tokens: Tokens, windows: Tensor) -> Tensor:
        """Windows of like lengths go through the model together, so that little of its work is padding."""
        starts, parts = windows.cumsum(0) - windows, windows.argsort().split(PASS_TOKENS // int(windows.max()))
        places = [runs(starts[part], windows[part]) for part in parts]
        states = [self._states(tokens.ids[own], windows[part]) for own, part in zip(places, parts, strict=True)]
        return tokens.pooled(torch.cat(states)[torch.cat(places).argsort()], "mean")

    def _states(self, ids: Tensor, windows: Tensor) -> Tensor:
        present = torch.arange(int(windows.max()), device=DEVICE) < windows[:, None]
        padded = torch.full(present.shape, self.padding, device=DEVICE).masked_scatter(present, self.own_ids[ids])
        return self.model(padded, attention_mask=present.long()).last_hidden_state[present]

    @torch.no_grad()
    def read_alone(self, tokens: Tokens, batch: int) -> Tensor:
        order = tokens.lengths.argsort()
        with fast_arithmetic():
            parts = [self.read(part, part.lengths) for part in map(tokens.take, order.split(batch))]
        return nn.functional.normalize(torch.cat(parts))[order.argsort()]


def new_teacher(name: str, vocabulary: list[str], types: int) -> RiskNetwork:
    encoder = Transformer(name, vocabulary)
    return RiskNetwork(encoder, encoder.model.config.hidden_size, types)
