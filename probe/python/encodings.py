"""Gives way to Python's own `encodings`, and has the probe start before `site` runs the `.pth` files.

This is the one module that an interpreter looks for on its path before `site`. Any Python that a command starts
reads this file, so its syntax is that of the oldest. Nothing is set up yet, not even the standard streams.
"""

import sys

# Where this folder was not the first on the path, the file is found again, and drops one more.
itself, first = sys.modules.pop("encodings"), sys.path.pop(0)
try:
    __import__("encodings")
finally:
    sys.path.insert(0, first)

if sys.version_info >= (3, 9) and "site" not in sys.modules and not sys.flags.no_site:
    try:
        sys.meta_path.insert(0, __import__("_coldstart_site"))
    except Exception:
        pass
