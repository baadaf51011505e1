"""Read the text of a loss: its parameters, definitions and constraints, all accounted for."""
