"""`python -m workbench`, which is also what `torchrun -m workbench` runs."""

import sys

from workbench.cli import main

sys.exit(main())
