"""Rows of eigenvectors: their normalisation and their clustering."""
