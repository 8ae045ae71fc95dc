"""The rules that are about DaemonSets alone."""
