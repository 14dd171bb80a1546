"""Recipes, and the table of their names."""
