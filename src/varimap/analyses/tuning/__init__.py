"""The `tuning` analysis: the best settings for each problem, and how far to trust them."""
