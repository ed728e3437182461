"""Hydra configs of the methods that suit every task."""
