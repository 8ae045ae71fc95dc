"""Known upstream bugs: the catalogue, which is data, and matching findings to it."""
