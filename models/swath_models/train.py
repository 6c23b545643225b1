"""The training loop."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from swath.errors import InputError
from swath_models.checkpoint import build_network, load_checkpoint, save_checkpoint
from swath_models.crops import CropSampler
from swath_models.dataset import read_split
from swath_models.loss import losses, targets
from swath_models.recipe import Recipe

CHECKPOINT_NAME = "checkpoint.pt"
_SAVE_EVERY = 200


def _learning_rate(recipe: Recipe, step: int) -> float:
    warm_up = min(1.0, (step + 1) / (0.02 * recipe.steps))
    decay = 0.01 + 0.99 * (1 + math.cos(math.pi * step / recipe.steps)) / 2
    return recipe.learning_rate * warm_up * decay


def train(data: Path, recipe: Recipe, out: Path) -> Iterator[tuple[int, dict[str, float]]]:
    """Train into the folder `out`, from its checkpoint if it has one. Yields steps and losses."""
    path = out / CHECKPOINT_NAME
    state = None
    if path.exists():
        saved_recipe, state = load_checkpoint(path)
        if saved_recipe != recipe:
            raise InputError(f"{path} was trained with another recipe; choose another --out")
    sampler = CropSampler(read_split(data, "train", recipe), recipe)
    out.mkdir(parents=True, exist_ok=True)

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    network = build_network(recipe, pretrained=recipe.pretrained and state is None)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    decay = max(0.0, 1 - 30 / recipe.steps)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    kernels = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim <= 1]
    optimizer = torch.optim.AdamW(
        [{"params": kernels, "weight_decay": 0.05}, {"params": others, "weight_decay": 0.0}],
        fused=True,
    )
    parts: dict[str, torch.nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "average": average,
        "optimizer": optimizer,
    }
    if state:
        for name, part in parts.items():
            part.load_state_dict(state[name])

    for step in range(state["step"] if state else 0, recipe.steps):
        rng = np.random.default_rng([recipe.seed, step])  # a resumed run sees the same crops
        crops = [sampler.draw(rng) for _ in range(recipe.batch)]
        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(device)
        target = torch.from_numpy(np.stack([targets(crop) for crop in crops])).to(device)
        for group in optimizer.param_groups:
            group["lr"] = _learning_rate(recipe, step)
        with torch.autocast(device.type, torch.bfloat16):
            maps = network(images)
        terms = losses(maps, target)
        optimizer.zero_grad()
        torch.autograd.backward(list(terms.values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        optimizer.step()
        average.update_parameters(network)
        done = step + 1
        if done % _SAVE_EVERY == 0 or done == recipe.steps:
            states = {name: part.state_dict() for name, part in parts.items()}
            save_checkpoint(path, recipe, step=done, **states)
        yield done, {name: value.item() for name, value in terms.items()}
