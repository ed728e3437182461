"""Score a finished run again on its held-out sets, perhaps with other decoding. Nothing is trained.

python recipes/shifts/evaluate.py hparams.yaml [the run's overrides] [decoding.beam=8]
"""

import sys
from pathlib import Path

from speechada.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["retest", *sys.argv[1:]], recipe_folder=Path(__file__).parent))
