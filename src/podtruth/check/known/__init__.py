"""The catalogue of known bugs, one file a bug in bugs/, and how much each of them explains."""
