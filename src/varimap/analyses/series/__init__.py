"""What happens within a run, step by step."""
