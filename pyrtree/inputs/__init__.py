"""The one door for data: arrays and frames, labels, groups and folds."""
