"""CSR in row blocks: building it, and passes over it."""
