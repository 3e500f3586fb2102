"""Distributions of θ on the fast route: one file for each kind."""
