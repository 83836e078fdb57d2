"""Fitted models as R source. Each .R file here predicts from a list called `model`."""
