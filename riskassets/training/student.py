"""The student: the small encoder that ships."""

from collections.abc import Sequence
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from torch.nn import functional

from riskassets.training.networks import GENERAL_SIZE, PRECISION, RiskNetwork

STUDENT_BASE = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 256
DILATIONS = (1, 2, 4, 8, 1)
GIST_LAYER = 2  # from here on, each word also knows what the whole sentence is about


class ConvEncoder(nn.Module):
    """Dilated convolutions over a token table, pooled into WIDTH values between -1 and 1.

    Sentences lie end to end in one column of tokens, so no work is padding. `export.py` holds the same
    network in 8-bit arithmetic.
    """

    def __init__(self, token_table: Tensor) -> None:
        super().__init__()
        self.tokens = nn.Embedding.from_pretrained(token_table, freeze=False)
        self.convolutions = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.gist = nn.Linear(WIDTH, WIDTH)
        self.detectors = nn.Linear(WIDTH, 2 * WIDTH)
        self.output = nn.Linear(3 * WIDTH, WIDTH)

    def forward(self, tokens: Sequence[Tensor]) -> Tensor:
        lengths = torch.tensor([len(ids) for ids in tokens])
        owner = torch.arange(len(tokens)).repeat_interleave(lengths)
        # Few distinct shapes keep the matrix kernels cached. The filler belongs to one more sentence.
        filler = 256 - len(owner) % 256
        ids = functional.pad(torch.cat(list(tokens)).long(), (0, filler))
        owner = functional.pad(owner, (0, filler), value=len(tokens))
        lengths = functional.pad(lengths, (0, 1), value=filler)
        averages = (torch.arange(len(lengths)).unsqueeze(1) == owner).to(PRECISION)

        def mean(states: Tensor) -> Tensor:
            return (averages @ states) / lengths.unsqueeze(1)

        states = self.tokens(ids).to(PRECISION)
        for layer, (step, convolution) in enumerate(zip(DILATIONS, self.convolutions, strict=True)):
            window = _window(states, (owner[step:] == owner[:-step]).unsqueeze(1).to(PRECISION), step)
            change = convolution(window)
            if layer == GIST_LAYER:
                change = change + averages.T @ self.gist(mean(window[:, WIDTH : 2 * WIDTH]))
            states = states + change.relu()
        states = functional.layer_norm(states, (WIDTH,))
        detected = self.detectors(states)
        strongest = detected.gather(0, _strongest_rows(detected.detach(), lengths))
        return self.output(torch.cat([strongest.relu(), mean(states)], 1)).float().tanh()[:-1]


def _window(states: Tensor, together: Tensor, step: int) -> Tensor:
    """Each token between its neighbours `step` away, which are zero beyond the ends of its sentence."""
    here = functional.layer_norm(states, (WIDTH,))
    before = functional.pad(here[:-step] * together, (0, 0, step, 0))
    after = functional.pad(here[step:] * together, (0, 0, 0, step))
    return torch.cat([before, here, after], 1)


def _strongest_rows(values: Tensor, lengths: Tensor) -> Tensor:
    """For each sentence and column, the row of the largest value."""
    # A positive float sorts as its bits do, and a bfloat16 leaves the low 16 of them free to hold its row.
    keys = values.bfloat16().float().view(torch.int32).add_(torch.arange(len(values), dtype=torch.int32).unsqueeze(1))
    return (torch.stack([part.amax(0) for part in keys.split(lengths.tolist())]) & 0xFFFF).long()


def principal_components(vectors: Tensor, size: int) -> Tensor:
    """`vectors`, centred, on their `size` strongest axes."""
    centred = vectors - vectors.mean(0)
    return centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -size:]


def general_embeddings(texts: list[str]) -> Tensor:
    """What the last GENERAL_SIZE values of the student's embedding imitate."""
    encoder = SentenceTransformer(STUDENT_BASE, device="cpu", model_kwargs={"dtype": PRECISION})
    vectors: Any = encoder.encode(texts, convert_to_tensor=True, show_progress_bar=False)
    return principal_components(vectors.float(), GENERAL_SIZE)


def new_student(types: int) -> RiskNetwork:
    base: Any = SentenceTransformer(STUDENT_BASE, device="cpu")[0].auto_model
    table = principal_components(base.get_input_embeddings().weight.detach(), WIDTH)
    return RiskNetwork(ConvEncoder(0.5 * table / table.std()), WIDTH, types)
