"""Run a command; append its wall time and peak memory to its output, and pass on its status.

A child's peak memory starts at its parent's, so this small process has to stand between.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - start
print(f"\n{seconds} {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024)}", end="")
sys.exit(os.waitstatus_to_exitcode(status))
