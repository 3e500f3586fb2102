"""Item models on the fast route: one file for each family."""
