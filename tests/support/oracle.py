"""Slow geometry on Shapely, which shares no code with swath's."""

import math

import shapely
from shapely import affinity


def polygon(box):
    cx, cy, w, h, angle = map(float, box)
    upright = shapely.box(-w / 2, -h / 2, w / 2, h / 2)
    return affinity.translate(affinity.rotate(upright, angle, origin=(0, 0)), cx, cy)


def shape_iou(first, second):
    shared = first.intersection(second).area
    return shared / (first.area + second.area - shared) if shared else 0.0


def iou(first, second):
    return shape_iou(polygon(first), polygon(second))


def smallest_box(shape):
    a, b, c = shape.minimum_rotated_rectangle.exterior.coords[:3]
    angle = math.degrees(math.atan2(b[1] - a[1], b[0] - a[0]))
    return (a[0] + c[0]) / 2, (a[1] + c[1]) / 2, math.dist(a, b), math.dist(b, c), angle


def greedy_nms(boxes, scores, threshold):
    kept = []
    for i in sorted(range(len(boxes)), key=lambda i: -scores[i]):
        if all(iou(boxes[i], boxes[k]) <= threshold for k in kept):
            kept.append(i)
    return kept


def ground_to_pixel(right, forward, altitude, pitch, hfov, roll=0.0, size=(3840, 2160)):
    """Project a point of flat ground by turning it into the camera's axes, one angle at a time."""
    dip, roll = math.radians(-pitch), math.radians(roll)
    depth = forward * math.cos(dip) + altitude * math.sin(dip)
    down = altitude * math.cos(dip) - forward * math.sin(dip)
    x = right * math.cos(roll) + down * math.sin(roll)
    y = down * math.cos(roll) - right * math.sin(roll)
    focal = size[0] / 2 / math.tan(math.radians(hfov) / 2)
    return size[0] / 2 + focal * x / depth, size[1] / 2 + focal * y / depth
