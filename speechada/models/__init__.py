"""The speech networks."""
