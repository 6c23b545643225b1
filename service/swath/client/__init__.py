"""Clients of a swath server. They return the same types as `Detector`."""
