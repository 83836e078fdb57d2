"""For each kind of model: what to ask R, and which of our numbers its answer must match."""
