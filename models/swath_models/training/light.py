"""Other light, colour, focus and compression than a picture was taken with."""

import cv2
import numpy as np

from swath.imaging.decode import Pixels


def vary_light(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.5, 1.5)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.3:
        mix = mix[rng.permutation(3)]  # a vehicle may have any colour
    image = cv2.transform(pixels, mix * rng.uniform(0.9, 1.1, (3, 1)))
    levels = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))
    levels = (levels - 0.45) * np.exp(rng.normal(0, 0.25)) + rng.normal(0.45, 0.09)
    is_dark = rng.random() < 0.06
    if is_dark:
        levels = levels * rng.uniform(0.35, 0.65)
    image = cv2.LUT(image, (levels.clip(0, 1) * 255).astype(np.uint8))
    blur = rng.random()
    if blur < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2))
    elif blur < 0.4:
        image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 1.2), -0.8, 0)
    if is_dark or rng.random() < 0.12:
        noise = rng.standard_normal((*image.shape[:2], 1), np.float32) * rng.uniform(2, 8)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.12:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))]
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return np.asarray(image, dtype=np.uint8)
