"""Download or check the digit sets. The recipes read the same files, so this step is optional."""

import sys

from vision_ext.preparing import prepare_domains

if __name__ == "__main__":
    sys.exit(prepare_domains(__doc__, ["mnist", "usps"]))
