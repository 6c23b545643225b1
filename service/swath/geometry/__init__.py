"""Oriented boxes and the camera: the conventions that every stage shares."""
