"""Analyses of noise traces and profiles."""
