"""Files that a run writes. Each is readable after every frame."""
