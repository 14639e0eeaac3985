"""The TLS keys of a local cluster, whose connections outlive one another.

Python leaves a broken pipe in OpenSSL's queue of errors, which all of a thread's connections share.
The next one with nothing to read fails with it, and Dask does not replace a worker lost in that
way. See https://github.com/python/cpython/issues/148594.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Security


@contextmanager
def _leaving_no_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not isinstance(error, ssl.SSLError):
            # Python has no call that only empties the queue, but does so for each new connection.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)
        raise


class _Socket(ssl.SSLSocket):
    do_handshake = _leaving_no_error()(ssl.SSLSocket.do_handshake)
    read = _leaving_no_error()(ssl.SSLSocket.read)
    send = _leaving_no_error()(ssl.SSLSocket.send)


def _with_our_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments


class Keys(Security):
    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_our_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_our_sockets(super().get_listen_args(role))
