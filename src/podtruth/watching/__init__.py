"""`podtruth watch`: judging a cluster as it is, with no scenario and no writes."""
