"""The airline's handbook for travellers, as a folder of documents, and questions about it. All of it is made up."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
