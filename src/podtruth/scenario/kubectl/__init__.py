"""Steps that the real kubectl takes, from a scenario or from a reporter's shell script."""
