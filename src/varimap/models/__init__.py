"""Numerics on arrays: no files, no pandas, no plots."""
