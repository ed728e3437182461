"""The image task: the digit and Office-31 experiments, on speechada's Trainer and Methods."""
