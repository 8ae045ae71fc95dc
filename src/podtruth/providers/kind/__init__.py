"""Real nodes in containers, made by kind."""
