"""Score a finished run again on its held-out sets. Nothing is trained.

python recipes/digits_acal/evaluate.py hparams.yaml [the run's overrides]
"""

import sys
from pathlib import Path

from speechada.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["retest", *sys.argv[1:]], recipe_folder=Path(__file__).parent))
