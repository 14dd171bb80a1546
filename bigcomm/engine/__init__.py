"""Where row blocks live and run: on threads, from disk or on Dask."""
