"""Discriminant analysis with tree-structured conditional Gaussian densities.

Rows become sums (`statistics`), the sums edge weights (`weights`), the weights a forest (`forest`),
and the forest's arcs factors (`factors`), whose product is a class's density (`density`).
"""
