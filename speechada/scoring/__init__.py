"""Error rates, phone maps and confidence intervals. Imports no torch."""
