"""`describe`: what each community is, in tables, on a page and as GraphML."""
