"""Files that only their owner can read."""

import os
import sys
from pathlib import Path


def create_private(path: Path) -> int:
    """The descriptor of a new file, open to write and private from its first moment.

    Raises FileExistsError or another OSError.
    """
    if sys.platform == "win32":
        import msvcrt

        import pywintypes
        import win32api
        import win32con
        import win32file
        import win32security

        # Windows ignores a mode. "P" keeps the folder's entries out of the file's access list.
        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32con.TOKEN_QUERY)
        user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
        access = pywintypes.SECURITY_ATTRIBUTES()
        access.bInheritHandle = False
        access.SECURITY_DESCRIPTOR = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            f"D:P(A;;FA;;;{win32security.ConvertSidToStringSid(user)})", win32security.SDDL_REVISION_1
        )
        try:
            handle = win32file.CreateFile(
                str(path),
                win32con.GENERIC_WRITE,
                win32con.FILE_SHARE_READ,
                access,
                win32con.CREATE_NEW,
                0,
                None,
            )
        except pywintypes.error as error:
            raise OSError(None, error.strerror.rstrip("."), str(path), error.winerror) from None
        return msvcrt.open_osfhandle(handle.Detach(), os.O_WRONLY)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
