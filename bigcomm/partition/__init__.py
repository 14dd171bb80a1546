"""Partitions of a graph, and the moves that improve them."""
