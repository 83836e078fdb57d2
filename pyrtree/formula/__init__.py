"""R's model formulas: text -> syntax -> terms -> the columns and groups of a model.

formulaic expands the terms. What is inside them is evaluated here, by R's rules, never by `eval`.
"""
