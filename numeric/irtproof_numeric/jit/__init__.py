"""Compiling kernels. Nothing outside this folder touches Numba's internals."""
