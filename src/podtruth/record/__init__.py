"""Cluster -> history: the recorder, redaction, clocks and canaries."""
