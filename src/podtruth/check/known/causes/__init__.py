"""What several bugs look for in a history."""
