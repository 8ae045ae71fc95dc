"""One file a bug, named after its id. Each defines BUG; docs/known-bugs.md describes it."""
