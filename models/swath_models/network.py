"""The detector: a timm backbone, a top-down feature pyramid and one dense head."""

import timm
import torch
from torch import Tensor, nn

from swath.model import layout

INPUT_MULTIPLE = 32
"""The backbone's largest stride; the input's sides are multiples of it."""


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """Maps uint8 RGB images (B, H, W, 3) to the maps that `swath.model.layout` describes."""

    mean: Tensor
    gain: Tensor

    def __init__(self, backbone: str, width: int, classes: int, *, pretrained: bool) -> None:
        super().__init__()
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
        self.head = nn.Conv2d(width, layout.FIRST_CLASS + classes, 1)
        assert self.head.bias is not None
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.zeros_(self.head.bias)
        nn.init.constant_(self.head.bias[layout.SCORE], -4.0)  # nearly every cell is background
        # ImageNet's statistics, which the backbone was trained with.
        self.register_buffer("mean", torch.tensor([123.675, 116.28, 103.53]).view(1, 3, 1, 1))
        self.register_buffer("gain", 1 / torch.tensor([58.395, 57.12, 57.375]).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        pixels = (images.float().permute(0, 3, 1, 2) - self.mean) * self.gain
        fine, middle, coarse = self.backbone(pixels)
        features = self.blend(self.middle(middle) + self.up(self.coarse(coarse)))
        maps: Tensor = self.head(self.tower(self.fine(fine) + self.up(features)))
        return maps
