"""Where the variance of runs comes from, and whether a remedy takes it away."""
