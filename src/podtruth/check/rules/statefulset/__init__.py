"""The rules that are about StatefulSets alone."""
