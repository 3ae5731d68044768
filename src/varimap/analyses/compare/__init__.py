"""The `compare` analysis: which of two campaigns, systems or levels is better."""
