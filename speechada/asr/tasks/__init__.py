"""The parts from which each family builds its Task."""
