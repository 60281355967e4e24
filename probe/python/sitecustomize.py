"""Starts coldstart's probe where `encodings.py` has not, and then gives way to the program's own sitecustomize.

Any Python that a command starts reads this file, so its syntax is that of the oldest.
"""

import os
import sys

folder = os.path.dirname(__file__)
is_main_interpreter = getattr(sys.modules.get("_thread"), "_is_main_interpreter", lambda: True)()
if sys.version_info >= (3, 9) and is_main_interpreter and os.environ.get("COLDSTART_EVENTS"):
    try:
        __import__("_coldstart_probe")
    except Exception:
        pass
sys.path[:] = [entry for entry in sys.path if entry != folder]

# Where the program has none, `site` expects this ImportError.
itself = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
