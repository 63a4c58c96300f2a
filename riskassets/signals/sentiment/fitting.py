"""One training loop, with the three guards against forgetting: warm-up, discriminative rates and gradual unfreezing."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from riskassets.devices import fast_arithmetic
from riskassets.signals.sentiment.settings import Settings

HEAD_RATE = 1e-3  # a new head has nothing to forget


def layers_of(encoder: Any) -> nn.ModuleList:
    depth = encoder.config.num_hidden_layers
    return next(part for part in encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)


def fit(
    network: nn.Module,
    encoder: nn.Module,
    loss_of: Callable[[Tensor, int], Tensor],
    batches: list[tuple[Tensor, int]],
    settings: Settings,
    doing: str,
    head_rate: float = HEAD_RATE,
) -> None:
    """`network` is the encoder with its head. The token table stays as it is: most words are never seen here."""
    layers = list(reversed(layers_of(encoder)))
    in_encoder = set(encoder.parameters())
    head = [parameter for parameter in network.parameters() if parameter not in in_encoder]
    groups = [{"params": head, "lr": head_rate}] + [
        {"params": list(layer.parameters()), "lr": settings.rate * settings.discrimination**depth}
        for depth, layer in enumerate(layers)
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
    steps, rising = len(batches), max(1, settings.warm_up * len(batches))
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / rising, (steps - step) / (steps - rising + 1))
    )
    learning = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    encoder.requires_grad_(False)
    network.train()
    thawed = 0
    for step, batch in enumerate(tqdm(batches, doing, unit="step", mininterval=2)):
        while thawed < len(layers) and step >= settings.thaw * steps * thawed / len(layers):
            layers[thawed].requires_grad_(True)
            thawed += 1
        with fast_arithmetic():
            loss = loss_of(*batch)
        loss.backward()
        nn.utils.clip_grad_norm_(learning, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        rates.step()
    network.eval()
