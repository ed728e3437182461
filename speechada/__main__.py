import sys

from speechada.cli.main import main

sys.exit(main())
