"""Statistics of many configurations at once, with intervals that allow for blocks."""
