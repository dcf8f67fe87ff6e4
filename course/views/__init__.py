"""One view a file. A view is handed the learner's functions, and holds no exercise's answer."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
