"""The image networks. None has batch norm, so an update is the same however its batch is divided."""
