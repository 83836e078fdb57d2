"""Linear, quadratic and penalized discriminant analysis."""
