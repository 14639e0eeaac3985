"""One broken connection of a local cluster leaves the others whole."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from tlm.pipeline.cluster import connect
from tlm.pipeline.keys import Keys


@pytest.fixture
def open_ends():
    keys = Keys.temporary()
    server = keys.get_listen_args("scheduler")["ssl_context"]
    client = keys.get_connection_args("worker")["ssl_context"]

    def ends():
        one, other = socket.socketpair()
        accepted = pool.submit(server.wrap_socket, one, server_side=True)
        connected = stack.enter_context(client.wrap_socket(other))
        listening = stack.enter_context(accepted.result())
        # The caller's first read ends the handshake, which would itself clear an error.
        listening.send(b"a")
        connected.recv(1)
        return listening, connected

    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        yield ends


@pytest.mark.parametrize("side", [1, -1], ids=["listener", "caller"])
@pytest.mark.parametrize("use", [lambda s: s.send(b"a"), lambda s: s.recv(1)], ids=["send", "recv"])
def test_a_connection_with_nothing_to_read_outlives_a_broken_one(open_ends, side, use):
    (broken, gone), (idle, peer) = open_ends()[::side], open_ends()[::side]
    gone.close()
    with suppress(ConnectionError):
        use(broken)
    idle.setblocking(False)
    with pytest.raises(ssl.SSLWantReadError):
        idle.recv(1)
    peer.send(b"a")
    assert idle.recv(1) == b"a"


def test_every_process_of_a_local_cluster_has_such_keys():
    with connect([{}]) as client:
        (in_worker,) = client.run(lambda dask_worker: type(dask_worker.security)).values()
        assert in_worker is type(client.security) is type(client.cluster.scheduler.security) is Keys
