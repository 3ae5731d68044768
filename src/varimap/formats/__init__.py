"""Parsers of what tools print, shared by the adapters and by imports of saved output."""
