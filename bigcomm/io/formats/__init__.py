"""Typed sources: Arrow tables, matrices and graph objects."""
