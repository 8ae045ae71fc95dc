"""Custom kinds: what convention, a YAML definition or a package says that their status means."""
