"""A rendered flight, since the project holds no real images."""
