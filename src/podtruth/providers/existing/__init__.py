"""A cluster that is not ours: podtruth adds objects of its own, and changes nothing else."""
