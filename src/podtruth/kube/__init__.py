"""Raw JSON access to a Kubernetes API server."""
