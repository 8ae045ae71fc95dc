"""The rules about a PodDisruptionBudget."""
