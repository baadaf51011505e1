"""What a fitted loss predicts: a curve, a mean, classes or their probabilities."""
