"""Where a series changed level, and whether its newest value is out of line."""
