"""Speed and memory. `run.py` and `scaling.py` are the scripts."""
