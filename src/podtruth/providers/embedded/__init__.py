"""A real control plane as local processes, with simulated nodes.

The provider starts a supervisor process, and the supervisor owns everything else.
"""
