"""The independent evaluator: high-precision values, sampling and comparison. It knows no rule of calculus."""
