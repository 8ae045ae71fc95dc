"""Programs that providers run, fetched once into a per-user cache."""
