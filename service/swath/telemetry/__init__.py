"""Poses from what drones write: photos' tags, subtitles, flight logs, MAVLink and KLV."""
