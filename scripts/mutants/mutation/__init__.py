"""Mutants of the real kube-controller-manager, to measure which regressions podtruth notices."""
