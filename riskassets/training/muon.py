"""Muon (Jordan and others, 2024): a matrix moves as far along each direction of its gradient."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from riskassets.devices import PRECISION

MOMENTUM = 0.95
ROUNDS, POLYNOMIAL = 4, (3.4445, -4.775, 2.0315)
ADAM_STEP = 0.2  # the usual size of AdamW's update, so that one rate serves both


class Muon(torch.optim.Optimizer):
    """torch's own always multiplies in bfloat16, which is ten times slower on a processor without it."""

    def __init__(self, matrices: Iterable[Tensor], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate})
        self.decay = decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            direction = _orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
            matrix.mul_(1 - group["lr"] * self.decay)
            matrix.sub_(direction, alpha=group["lr"] * ADAM_STEP * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz rounds bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    (a, b, c), matrix = POLYNOMIAL, (matrix / (matrix.norm() + 1e-9)).to(PRECISION)
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix
