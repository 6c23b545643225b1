"""Scores of a detector against labels, and the files that report them."""
