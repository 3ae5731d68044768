"""Simulators of parallel programs under noise."""
