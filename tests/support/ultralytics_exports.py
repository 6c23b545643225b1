"""Exports small models with Ultralytics, and records its own predictions with each file.

Run as a program, so that the AGPL package is never imported beside swath.
"""

import json
import os
import sys
from pathlib import Path

folder = Path(sys.argv[1])
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
os.environ.update(YOLO_VERBOSE="false", ORT_DISABLE_TELEMETRY="1")


def untrained(config, image):
    """Random weights, with statistics from the image, so that boxes depend on what it shows."""
    import cv2
    import torch
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO(config)
    network = model.model
    network.names = {number: f"thing {number}" for number in network.names}
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    pixels = torch.from_numpy(cv2.imread(image, cv2.IMREAD_COLOR_RGB)).permute(2, 0, 1) / 255
    with torch.no_grad():
        network.train()(torch.stack([pixels, pixels.flip(1), pixels.flip(2)]))
        for name in ("cv3", "one2one_cv3"):
            for branch in getattr(network.model[-1], name, None) or ():
                branch[-1].weight.mul_(2)
                branch[-1].bias.fill_(-3.5)
    return model


def main():
    from ultralytics import YOLO

    images = sorted(map(str, folder.glob("*.png")))
    for name, (config, options) in json.loads(sys.argv[2]).items():
        untrained(config, images[0]).save(folder / f"{name}.pt")
        path = YOLO(folder / f"{name}.pt").export(
            format="onnx", imgsz=256, simplify=False, **options
        )
        exported, rows = YOLO(path), []
        for image in images:
            result = exported([image] * options.get("batch", 1), imgsz=256, verbose=False)[0]
            found = result.boxes if result.obb is None else result.obb
            boxes = found.xywh if result.obb is None else found.xywhr
            rows.append([boxes.tolist(), found.conf.tolist(), found.cls.tolist()])
        (folder / f"{name}.json").write_text(json.dumps(rows))


main()
