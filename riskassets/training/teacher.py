"""The teacher: a transformer that is too slow to ship, fine-tuned on the labels."""

from collections.abc import Sequence
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn

from riskassets.training.fitting import MAX_TOKENS
from riskassets.training.networks import RiskNetwork

TEACHER_BASE = "sentence-transformers/all-MiniLM-L12-v2"


class PackedEncoder(nn.Module):
    """A sentence-transformers BERT with mean pooling, fed rows of several sentences that cannot see each other.

    With no padding to speak of and one compiled shape, it trains twice as fast on a CPU.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        model: Any = SentenceTransformer(
            name, device="cpu", config_kwargs=no_dropout, model_kwargs={"attn_implementation": "eager"}
        )
        self.bert: Any = model[0].auto_model
        self.bert.get_input_embeddings().requires_grad_(False)
        for layer in self.bert.encoder.layer:
            layer.compile()

    def forward(self, tokens: Sequence[Tensor]) -> Tensor:
        lengths = torch.tensor([len(ids) for ids in tokens])
        starts, rows = _pack(lengths.tolist())
        owner = torch.arange(len(tokens)).repeat_interleave(lengths)
        position = torch.arange(len(owner)) - (lengths.cumsum(0) - lengths)[owner]
        place = torch.tensor(starts)[owner] + position

        def laid_out(values: Tensor, empty: int) -> Tensor:
            return torch.full((rows * MAX_TOKENS,), empty).index_copy(0, place, values.long()).view(rows, MAX_TOKENS)

        owners = laid_out(owner, -1)
        hidden = -1e4 * (owners[:, None, :, None] != owners[:, None, None, :])
        states = self.bert.embeddings(laid_out(torch.cat(list(tokens)), 0), position_ids=laid_out(position, 0))
        for layer in self.bert.encoder.layer:
            for rowwise in (states, hidden):
                torch._dynamo.mark_dynamic(rowwise, 0)
            states = layer(states, hidden)
        sums = torch.zeros(len(tokens), states.shape[2]).index_add(0, owner, states.flatten(0, 1)[place].float())
        return sums / lengths.unsqueeze(1)


def _pack(lengths: list[int]) -> tuple[list[int], int]:
    """First fit, longest first: where each sentence starts, and the number of rows (two at least)."""
    used, starts = [0, 0], [0] * len(lengths)
    for sentence in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        row = next((row for row, size in enumerate(used) if size + lengths[sentence] <= MAX_TOKENS), len(used))
        if row == len(used):
            used.append(0)
        starts[sentence] = row * MAX_TOKENS + used[row]
        used[row] += lengths[sentence]
    return starts, len(used)


def new_teacher(types: int, base: str = TEACHER_BASE) -> RiskNetwork:
    encoder = PackedEncoder(base)
    return RiskNetwork(encoder, encoder.bert.config.hidden_size, types)
