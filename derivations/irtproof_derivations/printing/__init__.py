"""Stable forms as code in four languages, and as typeset mathematics."""
