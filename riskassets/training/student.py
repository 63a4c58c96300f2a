"""The student: the small encoder that ships."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from riskassets.devices import PRECISION
from riskassets.training.garbling import Blurrer
from riskassets.training.lessons import Lessons
from riskassets.training.networks import RiskNetwork

WIDTH = 256
DILATIONS = (1, 2, 4, 8, 1)
GIST_LAYER = 2  # from here on, each word also knows what the whole sentence is about
TOKEN_NOISE, DROPOUT = 0.4, 0.15  # in training; without them it learns its sentences by heart


class ConvEncoder(nn.Module):
    """Dilated convolutions over a token table, pooled into WIDTH values between -1 and 1.

    `export.py` holds the same network in 8-bit arithmetic.
    """

    def __init__(self, token_table: Tensor, vocabulary: list[str]) -> None:
        super().__init__()
        self.blurred = Blurrer(vocabulary)
        self.tokens = nn.Embedding.from_pretrained(token_table, freeze=False)
        self.convolutions = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.gist = nn.Linear(WIDTH, WIDTH)
        self.detectors = nn.Linear(WIDTH, 2 * WIDTH)
        self.output = nn.Linear(3 * WIDTH, WIDTH)

    def forward(self, lessons: Lessons) -> Tensor:
        tokens = self.blurred(lessons.tokens) if self.training else lessons.tokens
        states, owners = self.tokens(tokens.ids), tokens.owners
        if self.training:
            states = states + torch.empty_like(states).uniform_(-TOKEN_NOISE, TOKEN_NOISE)
        for layer, (step, convolution) in enumerate(zip(DILATIONS, self.convolutions, strict=True)):
            here = functional.layer_norm(states, (WIDTH,)).to(PRECISION)
            change = convolution(_window(here, (owners[step:] == owners[:-step]).unsqueeze(1), step))
            if layer == GIST_LAYER:
                change = change + self.gist(tokens.pooled(here, "mean")).float().index_select(0, owners)
            states = states + change.relu()
        states = functional.layer_norm(states, (WIDTH,))
        strongest = tokens.pooled(self.detectors(states), "max").relu()
        pooled = torch.cat([strongest, tokens.pooled(states, "mean")], 1)
        return self.output(functional.dropout(pooled, DROPOUT, self.training)).float().tanh()


def _window(here: Tensor, together: Tensor, step: int) -> Tensor:
    """Each token between its neighbours `step` away, which are zero beyond the ends of its sentence."""
    edge = min(step, len(here))
    before = functional.pad(here[:-step] * together, (0, 0, edge, 0))
    after = functional.pad(here[step:] * together, (0, 0, 0, edge))
    return torch.cat([before, here, after], 1)


def principal_components(vectors: Tensor, size: int) -> Tensor:
    """`vectors`, centred, on their `size` strongest axes."""
    centred = vectors - vectors.mean(0)
    return centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -size:]


def new_student(token_table: Tensor, vocabulary: list[str], types: int) -> RiskNetwork:
    table = principal_components(token_table, WIDTH)
    return RiskNetwork(ConvEncoder(0.5 * table / table.std(), vocabulary), WIDTH, types)
