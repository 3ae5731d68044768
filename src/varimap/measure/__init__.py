"""Running batches and keeping their records."""
