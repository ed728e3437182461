"""Hydra configs of the speech models, and of the methods that only suit speech."""
