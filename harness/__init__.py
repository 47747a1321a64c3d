"""Record, replay, audit and reuse the rulings of Twenty Questions benchmarks.

Every command is also a function here; `__init__.pyi` lists them. Each loads on first use, so that
a replay never pays for importing the SDK or DuckDB.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.4.0"
