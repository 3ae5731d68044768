"""Noise on one core, and what it costs a bulk-synchronous job."""
