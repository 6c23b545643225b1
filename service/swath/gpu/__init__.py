"""Frames that stay on a device. Written on torch tensors, so that it also runs on a CPU."""
