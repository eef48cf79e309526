"""Functions of whole arrays, written as kernels. They return arrays of the caller's library, on the same device."""

from ._reduce import reduce as reduce
from ._scan import scan as scan
