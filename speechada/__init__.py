"""Adapt a speech recogniser to a new group of speakers."""
