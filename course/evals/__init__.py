"""Cases, a simulated person, and scores: the ladder and the conversations."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
