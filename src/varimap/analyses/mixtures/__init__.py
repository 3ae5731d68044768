"""Mixtures fitted to each configuration: the `mixtures` and `sample_size` analyses."""
