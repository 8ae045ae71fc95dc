"""A pytest run: the parent owns the cluster and the results, and workers run the scenarios."""
