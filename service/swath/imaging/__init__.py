"""Pixels in and pictures out."""
