"""Python imports this as it starts, from PYTHONPATH. It hooks sqlite3, then runs the sitecustomize that it hides."""

import os
import sys


def _start():
    here = os.path.dirname(os.path.abspath(__file__))
    # The folder may belong to root, and is no place for a cache.
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if os.environ.get("KILOHERTZ_SPOOL"):
            __import__("kilohertz_sqlite")
    except ImportError:
        pass  # This Python was built without SQLite.
    finally:
        sys.dont_write_bytecode = wrote_bytecode
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


_start()
