"""Likelihoods of response patterns, and estimates of θ."""
