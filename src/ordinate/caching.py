"""`cached_property` without the lock that Python 3.11 shares among all instances, which makes resamples queue."""

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> object:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
