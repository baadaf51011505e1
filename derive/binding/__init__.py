"""Bind data and constants to a loss: names, sizes, labels, and checks of what the loss assumes."""
