"""Operators and the solvers for their leading eigenpairs."""
