"""Write the manifests of speechocean762: python data_prep/prepare_speechocean.py FOLDER OUT"""

import sys

from speechada.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["prepare", "speechocean", *sys.argv[1:]]))
