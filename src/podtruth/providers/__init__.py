"""Where scenarios run: one small interface, and a provider for each sort of cluster."""
