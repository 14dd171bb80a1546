"""Numba kernels. A kernel file calls only its own kernels and `intrinsics`."""
