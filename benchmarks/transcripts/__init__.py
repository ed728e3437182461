"""How good timed transcripts are, on real speech. docs/results.md has the commands and their figures."""
