"""Comparisons, and the history of a study that is measured again and again."""
