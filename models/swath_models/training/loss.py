"""What each output cell should say about a crop, and the loss against that."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from swath.model import layout
from swath_models.training.crops import Crop

# Channels of a target: the box and score as in `layout`, then these, then what each object may be.
_SCORE_WEIGHT, _BOX_WEIGHT, _ORIENTED, _CLASSES = range(layout.FIRST_CLASS, layout.FIRST_CLASS + 4)
_NEVER = -1e4


def targets(crop: Crop, stride: int) -> NDArray[np.float32]:
    """Return the (channels, cells) targets: a flat-topped bump of score on each object."""
    rows, columns = (side // stride for side in crop.pixels.shape[:2])
    target = np.zeros((_CLASSES + len(crop.labelled), rows * columns), dtype=np.float32)
    target[_SCORE_WEIGHT] = 1
    target[_ORIENTED] = crop.oriented
    if not len(crop.boxes):
        return target
    y, x = (np.mgrid[:rows, :columns].reshape(2, -1) + 0.5) * stride
    cx, cy, w, h, angle = crop.boxes.T[..., None]
    angle = np.radians(angle)
    dx, dy = cx - x, cy - y
    along = dx * np.cos(angle) + dy * np.sin(angle)
    across = dy * np.cos(angle) - dx * np.sin(angle)
    ignored = ~crop.classes.any(axis=1)
    covers = (np.abs(along) < (w + stride) / 2) & (np.abs(across) < (h + stride) / 2)
    spread_w, spread_h = np.maximum(w / 7, stride * 3 / 8), np.maximum(h / 6, stride * 3 / 8)
    bump = np.exp(-0.5 * ((along / spread_w) ** 2 + (across / spread_h) ** 2))
    bump /= np.maximum(bump.max(axis=1, keepdims=True), 1e-3)
    bump[ignored] = 0
    owner, cell = bump.argmax(axis=0), np.arange(rows * columns)
    height = bump[owner, cell]
    near = np.where(bump > 0.15, bump, 0)
    # A large object covers many cells, and must not drown the small ones.
    cells = np.maximum(near.sum(axis=1), 1)[owner]
    # Nor may a crowd of specks drown the objects that can be made out.
    clarity = (np.sqrt(w * h) / (2.5 * stride)).clip(0.3, 1)[owner, 0]

    target[layout.SCORE] = np.minimum(height / 0.75, 1)
    target[layout.DX] = dx[owner, cell] / stride
    target[layout.DY] = dy[owner, cell] / stride
    target[layout.LOG_W] = np.log(w[owner, 0] / layout.UNIT_PX)
    target[layout.LOG_H] = np.log(h[owner, 0] / layout.UNIT_PX)
    target[layout.COS_2A] = np.cos(2 * angle[owner, 0])
    target[layout.SIN_2A] = np.sin(2 * angle[owner, 0])
    target[_CLASSES:] = crop.classes[owner].T
    target[_BOX_WEIGHT] = clarity * near[owner, cell] / cells
    target[_SCORE_WEIGHT] = np.where(
        height > 0.15, clarity * np.minimum(1, 3 / cells) ** 0.5, ~covers[ignored].any(axis=0)
    )
    return target


def _box_loss(output: Tensor, target: Tensor, stride: int) -> Tensor:
    """The loss of each row of (cells, channels), against an oriented or an upright label."""
    centre = slice(layout.DX, layout.DY + 1)
    size = slice(layout.LOG_W, layout.LOG_H + 1)
    heading = slice(layout.COS_2A, layout.SIN_2A + 1)
    side_cells = target[:, size].mean(dim=1).exp() * layout.UNIT_PX / stride
    offset = (output[:, centre] - target[:, centre]).abs().sum(dim=1) / side_cells
    # A square has no angle to learn.
    elongation = (target[:, layout.LOG_W] - target[:, layout.LOG_H]).clamp(0, 0.7) / 0.7
    oriented = (output[:, size] - target[:, size]).abs().sum(dim=1)
    oriented = oriented + 0.6 * elongation * (output[:, heading] - target[:, heading]).abs().sum(1)

    # An upright label is compared with the prediction's envelope along the label's own axes.
    norm = output[:, heading].norm(dim=1).clamp_min(1e-3)
    cos_2d = (output[:, heading] * target[:, heading]).sum(dim=1) / norm
    cos, sin = ((1 + cos_2d) / 2 + 1e-3).sqrt(), ((1 - cos_2d) / 2 + 1e-3).sqrt()
    w, h = output[:, size].clamp(-3, 4).exp().unbind(dim=1)
    # A vehicle's corners are rounded, so its envelope is a little tighter than its box's.
    envelope = torch.stack([w * cos, w * sin]) ** 1.2 + torch.stack([h * sin, h * cos]) ** 1.2
    upright = (envelope.log().T / 1.2 - target[:, size]).abs().sum(dim=1)
    upright = upright + 0.2 * (norm - 1).abs() + functional.relu(h.log() - w.log())
    return 2 * offset + torch.where(target[:, _ORIENTED] > 0, oriented, 0.7 * upright)


def _focal(logits: Tensor, score: Tensor) -> Tensor:
    logit = logits.amax(dim=1)
    entropy = functional.binary_cross_entropy_with_logits(logit, score, reduction="none")
    return entropy * (logit.sigmoid() - score) ** 2


def losses(maps: Tensor, target: Tensor, labelled: Tensor, stride: int) -> dict[str, Tensor]:
    """Return the score, box and class losses of a batch, each for one object.

    A cell's score is its best class among those that the crop's source has `labelled`, so that
    an unlabelled class is not taught as background. On an object, only the classes that it may be
    are raised; otherwise a common class would claim the rare ones.
    """
    output = maps.float().flatten(2).transpose(1, 2)
    logits = output[..., layout.FIRST_CLASS :]
    output = output.flatten(0, 1)
    target = target.transpose(1, 2).flatten(0, 1)
    objects = target[:, _BOX_WEIGHT].sum().clamp_min(1)
    on_object, score = target[:, _BOX_WEIGHT] > 0, target[:, layout.SCORE]
    known, own = labelled[:, None].expand_as(logits).flatten(0, 1), target[:, _CLASSES:] > 0
    logits, raised = logits.flatten(0, 1), torch.where(on_object[:, None], own, known)
    focal = _focal(logits.masked_fill(~raised, _NEVER), score)
    others = logits.masked_fill(own | ~on_object[:, None], _NEVER)
    focal = focal + 0.5 * _focal(others, torch.zeros_like(score))
    focal = focal * target[:, _SCORE_WEIGHT]

    output, target = output[on_object], target[on_object]
    weight = target[:, _BOX_WEIGHT] / objects
    shares = output[:, layout.FIRST_CLASS :].log_softmax(dim=1)
    kind = -shares.masked_fill(target[:, _CLASSES:] == 0, _NEVER).logsumexp(dim=1)
    return {
        "score": 1.5 * focal.sum() / objects,
        "box": (weight * _box_loss(output, target, stride)).sum(),
        "class": 0.4 * (weight * kind).sum(),
    }
