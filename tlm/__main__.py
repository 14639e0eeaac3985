import sys

from tlm.cli import main

sys.exit(main())
