"""The exact mapping from ids to node numbers."""
