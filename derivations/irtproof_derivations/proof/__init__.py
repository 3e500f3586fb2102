"""Exact algebra, and the checking of each step of a derivation."""
