"""Whole distributions: mixtures, sample sizes, and maps of distributions."""
