"""Judging any classifier: repeated splits, and grouped permutation importance."""
