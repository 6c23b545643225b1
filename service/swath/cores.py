"""How many threads decode."""

import cv2

DECODERS: int = min(cv2.getNumberOfCPUs(), 8)
"""OpenCV's count follows the process's affinity and its container's quota; Python's does not."""
