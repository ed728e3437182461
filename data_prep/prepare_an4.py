"""Write the manifests of AN4, men to women: python data_prep/prepare_an4.py FOLDER OUT"""

import sys

from speechada.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["prepare", "an4", *sys.argv[1:]]))
