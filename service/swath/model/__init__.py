"""The model file: its card and the meaning of its output."""
