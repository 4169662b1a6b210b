"""Better starts for population optimisers: two papers replicated, and their methods ready to use."""

import lazy_loader

__version__ = "0.2.0"

# The names of __init__.pyi, each imported on first use, so that `import repro` and `repro --help` stay quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
