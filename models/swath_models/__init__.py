"""Networks, training data, training and scoring. Needs the `train` extra."""
