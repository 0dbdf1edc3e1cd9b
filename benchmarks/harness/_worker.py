"""In a rival's Python: call MODULE FUNCTION with JSON ARGUMENTS and print the result as JSON."""

import importlib
import json
import os
import sys

module, function, arguments = sys.argv[1:]
# Whatever the rival prints, from Python or from C, goes to standard error.
with os.fdopen(os.dup(1), "w") as answer:
    os.dup2(2, 1)
    result = getattr(importlib.import_module(module), function)(**json.loads(arguments))
    json.dump(result, answer)
