"""Reports on experiments that chose their own runs."""
