"""Named rules and what they derive: gradients, Hessians, proofs of equality and convexity, stationary points."""
