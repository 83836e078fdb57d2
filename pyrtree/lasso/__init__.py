"""The logistic group lasso, with the objective, grid and path of R's grpreg."""
