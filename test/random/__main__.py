"""python3 test/random compare|prepare|show|reduce SEED [COUNT]"""

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))
import common  # noqa: E402,F401  (sets the environment and finds the OpenCL binding)
from campaign import main  # noqa: E402

main()
