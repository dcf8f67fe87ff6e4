"""Examples, and the trainer that turns them into an adapter. docs/training.md describes it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
