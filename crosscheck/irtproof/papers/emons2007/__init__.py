"""Emons, Sijtsma & Meijer (2007), On the consistency of individual classification using short
scales. Psychological Methods, 12, 105-120."""
