"""Classification trees that split on groups of columns."""
