"""Whether a system meets what was required of it."""
