"""`python -m explorer` is the `prototype-explorer` command."""

import sys

from explorer.cli.main import main

sys.exit(main())
