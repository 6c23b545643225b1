"""Simulated drones, to find how many a server carries."""
