import sys

from bigcomm.cli.main import main

sys.exit(main())
