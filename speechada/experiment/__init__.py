"""From a recipe to a finished run folder, for any task."""
