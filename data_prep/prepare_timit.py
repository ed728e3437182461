"""Write the manifests of TIMIT, men to women: python data_prep/prepare_timit.py FOLDER OUT"""

import sys

from speechada.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["prepare", "timit", *sys.argv[1:]]))
