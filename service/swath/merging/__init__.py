"""From the raw boxes of many tiles to one box an object."""
