"""The detector: a timm backbone, a top-down feature pyramid and one dense head."""

from functools import reduce

import numpy as np
import timm
import torch
from torch import Tensor, nn

from swath.model import layout
from swath_models.recipe import Recipe

INPUT_MULTIPLE = 32
"""The backbone's largest stride; the input's sides are multiples of it."""


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


@torch.no_grad()
def silence_dead_channels(network: nn.Module) -> None:
    """Fix at its constant each channel that never varied in training.

    Its batch norm divides by nearly nothing, so an image that did wake it would swamp the output.
    """
    for norm in network.modules():
        if isinstance(norm, nn.BatchNorm2d) and norm.running_var is not None:
            norm.weight[norm.running_var < norm.eps] = 0


class Normalise(nn.Module):
    """From uint8 (B, H, W, 3) to the floats that ImageNet backbones were trained on."""

    mean: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, values in {
            "mean": torch.tensor([123.675, 116.28, 103.53]),
            "gain": 1 / torch.tensor([58.395, 57.12, 57.375]),
        }.items():
            self.register_buffer(name, values.view(1, 3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images.float().permute(0, 3, 1, 2) - self.mean) * self.gain


class Network(nn.Module):
    """Maps uint8 RGB images (B, H, W, 3) to a box and a logit for each learnt class, by cell.

    The channels are those of `swath.model.layout`, whose score `Reporter` fills in.
    """

    def __init__(self, recipe: Recipe, *, pretrained: bool) -> None:
        super().__init__()
        backbone, width = recipe.backbone, recipe.width
        self.normalise = Normalise()
        self.enlarge = nn.Identity() if recipe.enlarge == 1 else nn.Upsample(None, 2.0, "bilinear")
        self.backbone = timm.create_model(
            backbone, pretrained=pretrained, features_only=True, out_indices=(2, 3, 4)
        )
        blocks = getattr(self.backbone, "blocks", None)
        if backbone.startswith("mobilenet") and blocks is not None:
            # The last stage only widens the features for a classifier.
            blocks[-1] = nn.Identity()
        self.backbone.eval()
        with torch.no_grad():
            fine, middle, coarse = (f.shape[1] for f in self.backbone(torch.zeros(1, 3, 64, 64)))
        self.backbone.train()
        self.coarse = nn.Sequential(_conv(coarse, 2 * width, 1), _conv(2 * width, 2 * width, 3))
        self.middle = _conv(middle, 2 * width, 1)
        self.blend = _conv(2 * width, width, 3)
        self.fine = _conv(fine, width, 1)
        self.up = nn.Upsample(scale_factor=2.0)
        self.tower = nn.Sequential(_conv(width, width, 3), _conv(width, width, 3))
        self.head = nn.Conv2d(width, layout.FIRST_CLASS + len(recipe.learns), 1)
        assert self.head.bias is not None
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)
        nn.init.constant_(
            self.head.bias[layout.FIRST_CLASS :], -4.0
        )  # nearly every cell is background

    def keep_stem(self) -> None:
        """Stop training the layers at the finest strides, which cost a fifth of the time."""
        parts = dict(self.backbone.named_modules())
        for name in parts.keys() & {"conv_stem", "conv1", "bn1", "blocks.0"}:
            parts[name].eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        fine, middle, coarse = self.backbone(self.enlarge(self.normalise(images)))
        features = self.blend(self.middle(middle) + self.up(self.coarse(coarse)))
        maps: Tensor = self.head(self.tower(self.fine(fine) + self.up(features)))
        return maps


class Reporter(nn.Module):
    """The network as exported: the card's classes, and the best of them as the score."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self._members = [
            (layout.FIRST_CLASS + np.flatnonzero(recipe.members(name))).tolist()
            for name in recipe.card.labels
        ]

    def forward(self, images: Tensor) -> Tensor:
        maps = self.network(images)
        classes = [
            reduce(torch.maximum, (maps[:, i : i + 1] for i in members))
            for members in self._members
        ]
        box = maps[:, layout.DX : layout.FIRST_CLASS]
        return torch.cat([reduce(torch.maximum, classes), box, *classes], dim=1)
