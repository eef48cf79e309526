"""Functions of whole arrays, written as kernels. They return arrays of the caller's library, on the same device."""

from ._bincount import bincount as bincount
from ._reduce import reduce as reduce
from ._scan import scan as scan
from ._scatter_reduce import scatter_reduce as scatter_reduce
from ._selection import sort as sort, top_k as top_k
from ._softmax import softmax as softmax
