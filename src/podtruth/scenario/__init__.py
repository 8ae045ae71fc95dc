"""The verbs that scenarios use, and the recording that surrounds each scenario."""
