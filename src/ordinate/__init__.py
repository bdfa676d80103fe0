"""Turn a table into a map: correspondence analysis and Koren and Carmel's supervised PCA."""

import lazy_loader

__version__ = "0.3.0"

# The table of public names is __init__.pyi. Each loads on first use: scikit-learn alone takes a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
