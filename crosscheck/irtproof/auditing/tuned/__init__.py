"""The parts of `tune`: its problem, the two ways to solve it, and what is found."""
