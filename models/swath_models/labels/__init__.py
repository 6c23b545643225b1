"""Data sets on disk, in each format, read into one type."""
