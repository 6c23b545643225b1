"""Training and scoring of the second stage, which names types."""
