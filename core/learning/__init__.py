"""Learning curves, their costs and the optimal sample size."""
