"""Compile a loss to array code, bind data to it and find its optimum."""
