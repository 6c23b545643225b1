"""Checkpoints to ONNX files with their cards. Needs the `train` extra."""
