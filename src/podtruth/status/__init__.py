"""`podtruth status`: is each workload really done, and if not, why? From a cluster or a dump."""
