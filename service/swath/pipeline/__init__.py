"""The way of a frame: plan, decode, cut, batch, infer, merge and locate, overlapped."""
