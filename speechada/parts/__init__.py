"""A researcher's own methods, networks, augmentations and losses. `speechada.extend` is their public face."""
