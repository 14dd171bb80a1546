"""Sources in, tables out, and the exact mapping of ids to node numbers."""
