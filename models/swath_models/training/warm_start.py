"""Loads an exported model's weights back into a network, to fine-tune it."""

import torch
from onnx import numpy_helper
from torch import Tensor, nn

from swath.errors import ModelError
from swath.model import layout
from swath.model.card import Architecture
from swath.model.file import Model
from swath.model.surgery import is_float32
from swath_models.network import Network


def architecture_of(model: Model) -> Architecture:
    if not model.card.architecture or not is_float32(model.proto()):
        raise ModelError(
            f"{model.path}: only a model that swath exported in fp32 can be fine-tuned"
        )
    return model.card.architecture


def _convolutions(model: Model) -> list[tuple[Tensor, Tensor]]:
    """Return each one's weight and bias, in the order in which they run."""
    graph = model.proto().graph
    values = {t.name: torch.tensor(numpy_helper.to_array(t)) for t in graph.initializer}
    convs = [[values[name] for name in n.input[1:]] for n in graph.node if n.op_type == "Conv"]
    return [(weight, bias[0] if bias else torch.zeros(len(weight))) for weight, *bias in convs]


def _head_rows(values: Tensor, learnt: tuple[str, ...], learns: list[str]) -> Tensor:
    """A class keeps the row of its name, and a new one starts as the mean of all."""
    rows = dict(zip(map(str.casefold, learnt), values[layout.FIRST_CLASS :], strict=True))
    mean = values[layout.FIRST_CLASS :].mean(dim=0)
    classes = [rows.get(name.casefold(), mean) for name in learns]
    return torch.cat([values[: layout.FIRST_CLASS], torch.stack(classes)])


@torch.no_grad()
def warm_start(network: Network, model: Model, learns: list[str], images: Tensor) -> None:
    """Make `network` compute what `model` does.

    The export folded each batch norm into its convolution. Each is given back the statistics
    that it meets on `images`, with a scale and shift that undo them, so training starts smoothly.
    """
    learnt, remaining, biases = architecture_of(model).learns, iter(_convolutions(model)), []

    def load_convolution(conv: nn.Conv2d, _: object) -> None:
        weight, bias = next(remaining)
        if conv is network.head:
            weight, bias = (_head_rows(values, learnt, learns) for values in (weight, bias))
        conv.weight.copy_(weight)
        if conv.bias is None:
            biases.append(bias)
        else:
            conv.bias.copy_(bias)

    def load_norm(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        state = {"weight": (variance + norm.eps).sqrt(), "bias": mean + biases.pop()}
        norm.load_state_dict(state | {"running_mean": mean, "running_var": variance}, strict=False)

    hooks = [
        part.register_forward_pre_hook(
            load_convolution if isinstance(part, nn.Conv2d) else load_norm
        )
        for part in network.modules()
        if isinstance(part, nn.Conv2d | nn.BatchNorm2d)
    ]
    network.eval()(images)
    network.train()
    for hook in hooks:
        hook.remove()
