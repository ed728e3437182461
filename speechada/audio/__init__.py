"""Reading audio, and spectrograms of it."""
