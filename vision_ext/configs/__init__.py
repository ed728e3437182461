"""The image task's config groups."""
