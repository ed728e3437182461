"""The one training loop and the contracts it runs on. Knows nothing of audio or images."""
