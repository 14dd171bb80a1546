"""From a graph to a result: components, numbering, memory and the report."""
