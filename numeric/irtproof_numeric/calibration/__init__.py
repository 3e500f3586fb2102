"""Draws of the true item parameters, given their estimates."""
