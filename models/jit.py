"""How the tracking loops are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = Any  # one row of a record array; compiled code reads its fields as attributes
Records: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

# Not all of fastmath: NaN marks what a sensor did not report.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function into the entry points that call it."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def entry(*arguments: Any) -> Callable[[Function], Function]:
    """Compile and cache a function that Python calls, for these argument types."""

    def compiled(function: Function) -> Function:
        # numba's cache notices a change to the function's own file only, so the name that it is
        # cached under covers the kernels too.
        checksum, models = 0, Path(__file__).parent
        folders = [models / name for name in ("association", "fusion", "motion")]
        for folder in [*folders, Path(function.__code__.co_filename).parent]:
            for path in sorted(folder.glob("*.py")):
                if b"@kernel" in (source := path.read_bytes()) or b"np.dtype(" in source:
                    checksum = zlib.crc32(source, checksum)
        function.__qualname__ += f"_{checksum:08x}"
        return cast(Function, numba.njit(arguments, cache=True, **_OPTIONS)(function))

    return compiled


def array_of(dtype: Any, dimensions: int = 1, readonly: bool = False) -> Any:
    """The numba type of a contiguous array."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C", readonly=readonly)
