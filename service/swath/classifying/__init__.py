"""The optional second stage, which names each detection's type."""
