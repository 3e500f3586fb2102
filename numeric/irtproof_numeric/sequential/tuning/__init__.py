"""Tuning by simulation, for tests whose rates cannot be computed."""
