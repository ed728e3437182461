"""Text alone: how it is spelled, and what is likely to come next."""
