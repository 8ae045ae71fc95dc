"""The rules that are about Jobs alone."""
