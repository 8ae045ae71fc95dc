"""Several runs side by side: scenarios and known bugs by version."""
