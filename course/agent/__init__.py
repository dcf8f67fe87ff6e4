"""The one agent: tools, a chat, approval and a journal. It knows no world, and needs no torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
