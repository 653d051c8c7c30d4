import importlib
import sys

from lab.machine import LabError, heading

try:
    for name in sys.argv[1:] or ("large_inputs", "roles", "replay", "untaint", "cluster", "pods", "sweep", "fleet"):
        part = importlib.import_module(f"bench.{name}")
        heading(part.__doc__)
        part.run()
except LabError as error:
    sys.exit(f"bench: {error}")
