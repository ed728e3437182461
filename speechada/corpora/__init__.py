"""Readers that turn corpora and manifests into Utterance records."""
