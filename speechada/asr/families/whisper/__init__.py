"""Whisper, of any size, with its own decoder or with a new CTC head."""
