"""Forests of grouped trees.

draws -> splits -> growth give an ensemble; out_of_bag then settles its leaves and measures it.
"""
