"""As `sitecustomize`, it prints the CPU time that each module takes itself, in the form of Go's `inittrace`."""

import os
import sys
import time

bootstrap = vars(sys.modules["_frozen_importlib"])
find_and_load = bootstrap["_find_and_load"]
nested = [0.0]


def timed(name: str, importer: object) -> object:
    began = time.thread_time()
    nested.append(0.0)
    try:
        return find_and_load(name, importer)
    finally:
        total = time.thread_time() - began
        own = total - nested.pop()
        nested[-1] += total
        os.write(2, f"init {name} @0 ms, {own * 1000:.3f} ms clock\n".encode())


bootstrap["_find_and_load"] = timed
