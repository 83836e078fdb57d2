"""Comparing models with real R."""
