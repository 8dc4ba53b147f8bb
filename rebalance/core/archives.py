"""What reading a damaged zip or NumPy archive can raise."""

import zlib
from tokenize import TokenError
from zipfile import BadZipFile

try:
    from lzma import LZMAError
except ImportError:  # Python can be built without it, and zipfile then raises RuntimeError
    LZMAError = RuntimeError  # type: ignore[assignment, misc]

ARCHIVE_FAULTS = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    BadZipFile,
    RuntimeError,  # zipfile raises this, or its subclass NotImplementedError, for a garbled flag, method or version
    zlib.error,
    LZMAError,
    SyntaxError,  # NumPy parses an array's header as Python, before zipfile has compared the checksum
    TokenError,
    TypeError,
)
