"""The recogniser of the ACAL paper, which is trained from scratch."""
