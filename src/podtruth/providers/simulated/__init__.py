"""Nodes with no containers behind them, whose pods follow a scenario's annotations.

They write only when something has changed. Any other write would wake a controller, and so hide
the bugs in which a controller misses its wake-up.
"""
