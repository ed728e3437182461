"""Hugging Face CTC models: frozen lower layers as a front end, and adapters on the rest."""
