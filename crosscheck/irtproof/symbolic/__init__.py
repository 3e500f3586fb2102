"""Derivations to teach from, code for other languages, and users' own models."""
