"""The `paper` analysis, and one module a paper: its figures, tables and published values."""
