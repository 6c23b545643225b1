"""One id for each object, through a video or across overlapping photos."""
