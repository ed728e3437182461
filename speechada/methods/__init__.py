"""Adaptation methods. Each sees its data only through a Task."""
