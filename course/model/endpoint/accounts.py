"""A JupyterHub's students may share one computer, and so its loopback. Linux can tell whose each connection is."""

import os
import socket
import sys
from pathlib import Path

Address = tuple[str, int]

_CONNECTIONS = Path("/proc/net/tcp")
_ESTABLISHED = "01"  # A socket that has been closed is listed as root's.


def is_anothers_on_a_hub(client: Address, server: Address) -> bool:
    """A connection that Linux does not list counts as another's."""
    if "JUPYTERHUB_USER" not in os.environ or sys.platform != "linux":
        return False
    rows = map(str.split, _CONNECTIONS.read_text(encoding="ascii").splitlines())
    ours = [_as_listed(client), _as_listed(server), _ESTABLISHED]
    return not any(row[1:4] == ours and int(row[7]) == os.getuid() for row in rows)


def _as_listed(address: Address) -> str:
    host, port = address
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"
