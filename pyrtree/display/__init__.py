"""Fitted models, shown to people."""
