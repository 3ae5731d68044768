"""Which configurations a study measures, and what its next round still needs."""
