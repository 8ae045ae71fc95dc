"""The rules that are about Deployments alone."""
