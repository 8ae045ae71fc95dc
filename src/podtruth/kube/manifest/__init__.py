"""A user's manifests: reading them as people have them, and making them fit to apply."""
