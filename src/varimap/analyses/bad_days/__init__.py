"""The `bad_days` analysis: when a system was slow, and what suffered together."""
