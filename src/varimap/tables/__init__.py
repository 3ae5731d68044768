"""Journals, users' tables and tool output, made into the runs table."""
