"""The training loop, for any network: mixed precision, averaging, exact resume and `torchrun`."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from swath.errors import InputError, ModelError
from swath_models import plots
from swath_models.checkpoint import CHECKPOINT_NAME, load_checkpoint, save_checkpoint
from swath_models.recipe import Schedule

_SAVE_EVERY = 100


class Task(Protocol):
    """What a detector and a classifier do differently."""

    def network(self, *, fresh: bool) -> nn.Module:
        """Build the network; if it is `fresh`, with the weights that training starts from."""

    def example(self, rng: np.random.Generator) -> tuple[NDArray[Any], ...]:
        """Draw an image and its targets."""

    def losses(self, output: Tensor, *targets: Tensor) -> dict[str, Tensor]: ...


def _learning_rate(recipe: Schedule, step: int) -> float:
    warm_up = min(1.0, (step + 1) / (0.02 * recipe.steps))
    decay = 0.01 + 0.99 * (1 + math.cos(math.pi * step / recipe.steps)) / 2
    return recipe.learning_rate * warm_up * decay


def _has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is far slower than 32 bits."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def _processes(device: torch.device) -> Iterator[tuple[int, int]]:
    """Join the others that `torchrun` started, if it did; give this one's rank and their count."""
    if not distributed.is_torchelastic_launched():
        yield 0, 1
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield distributed.get_rank(), distributed.get_world_size()
    finally:
        distributed.destroy_process_group()


def _batches(task: Task, recipe: Schedule, first: int, share: range) -> Iterator[list[Tensor]]:
    """Yield each step's examples, drawn a step ahead. A place in a step has its own seed."""

    def draw(step: int) -> Iterator[tuple[NDArray[Any], ...]]:
        return pool.map(
            task.example, (np.random.default_rng([recipe.seed, step, i]) for i in share)
        )

    with ThreadPoolExecutor(torch.get_num_threads(), "swath-crops") as pool:
        coming = draw(first)
        for step in range(first, recipe.steps):
            examples, coming = list(coming), draw(step + 1)
            yield [torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)]


def _saved_state(path: Path, recipe: Schedule) -> dict[str, Any] | None:
    if not path.exists():
        return None
    saved, state = load_checkpoint(path)
    if not recipe.trains_like(saved):
        raise InputError(f"{path} was trained with another recipe; choose another --out")
    return state


def _optimizer(network: nn.Module) -> torch.optim.Optimizer:
    kernels = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim <= 1]
    return torch.optim.AdamW(
        [{"params": kernels, "weight_decay": 0.05}, {"params": others, "weight_decay": 0.0}],
        fused=True,
    )


def train(task: Task, recipe: Schedule, out: Path) -> Iterator[tuple[int, dict[str, float]]]:
    """Train into the folder `out`, from its checkpoint if it has one. Yields steps and losses."""
    state = _saved_state(out / CHECKPOINT_NAME, recipe)
    out.mkdir(parents=True, exist_ok=True)
    device = torch.device("cpu")
    if torch.cuda.is_available():
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    torch.manual_seed(recipe.seed)
    network = task.network(fresh=state is None)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    decay = max(0.0, 1 - 30 / recipe.steps)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    optimizer = _optimizer(network)
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "network": network,
        "average": average,
        "optimizer": optimizer,
    }
    curve: list[dict[str, float]] = state["curve"] if state else []
    for name, part in parts.items() if state else ():
        part.load_state_dict((state or {})[name])

    def save() -> None:
        if is_first_process():
            states = {name: part.state_dict() for name, part in parts.items()}
            save_checkpoint(out / CHECKPOINT_NAME, recipe, curve=curve, **states)
            (out / "losses.png").write_bytes(plots.losses(curve))

    with _processes(device) as (rank, processes):
        if recipe.batch % processes or recipe.batch < 2 * processes:
            raise InputError(f"{processes} processes cannot share a batch of {recipe.batch} evenly")
        run: Any = nn.parallel.DistributedDataParallel(network) if processes > 1 else network
        for batch in _batches(task, recipe, len(curve), range(rank, recipe.batch, processes)):
            images, *targets = (column.to(device) for column in batch)
            for group in optimizer.param_groups:
                group["lr"] = _learning_rate(recipe, len(curve))
            with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
                output = run(images)
            terms = task.losses(output.float(), *targets)
            optimizer.zero_grad()
            torch.autograd.backward(list(terms.values()))
            if not nn.utils.clip_grad_norm_(network.parameters(), 10.0).isfinite():
                raise ModelError(f"training diverged at step {len(curve) + 1}; lower learning_rate")
            optimizer.step()
            average.update_parameters(network)
            curve.append({name: round(value.item(), 4) for name, value in terms.items()})
            if len(curve) % _SAVE_EVERY == 0:
                save()
            yield len(curve), curve[-1]
        save()  # also for a finished run whose card has changed
