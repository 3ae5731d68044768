"""Numerics on daily series: bad days, patterns, and before against after."""
