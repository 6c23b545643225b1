"""The layout of the network's output, shared by training and decoding.

The output is (batch, channels, height / stride, width / stride). Every value is small and
relative to its cell, so the network can run in 16 bits; positions are added later, in 32 or more.
"""

UNIT_PX = 32.0
"""Sizes are `log(pixels / UNIT_PX)`; offsets from the cell's centre are `pixels / stride`."""

SCORE, DX, DY, LOG_W, LOG_H, COS_2A, SIN_2A, FIRST_CLASS = range(8)
"""Channels: the logit that an object is there, its box, then one logit for each class."""
