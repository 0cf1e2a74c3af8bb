"""The errors of a socket that are the generator's fault. Each makes the run invalid."""

import errno

from robots.system.sockets import PORT_SHORTAGES

_SHORTAGES = {
    errno.EMFILE: "open descriptors. Raise the limit with `ulimit -n`, or use more --processes",
    errno.ENFILE: "open descriptors for the whole system",
    errno.ENOBUFS: "network buffers",
    **dict.fromkeys(
        PORT_SHORTAGES,
        "local ports. List more addresses of its machine in `target.source_addresses`, widen the system's "
        "port range, or use more machines or fewer reconnects",
    ),
}


class NoSource(OSError):
    """The robot's source address cannot be used for this server."""


def own_fault(error: OSError) -> str | None:
    """The reason for the verdict, if it is one."""
    if isinstance(error, NoSource):
        return f"The generator could not connect to a server: {error}."
    shortage = _SHORTAGES.get(error.errno or 0)
    return shortage and f"The generator ran out of {shortage}."
