"""moto's S3 server on the loopback address, for tests and benchmarks.

Every client is given its endpoint and dummy keys, so that none tries another host.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

KEY, SECRET, REGION = "dummy-key", "dummy-secret", "us-east-1"
_SERVE = """
import logging, sys
from moto.server import ThreadedMotoServer
logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


@contextmanager
def serve() -> Iterator[str]:
    """The endpoint of a server in a process of its own, which ends when this one does."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _SERVE], **pipes) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def environment(endpoint: str) -> dict[str, str]:
    """The variables with which an `s3://` URL leads to the server."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }


def file_system(endpoint: str):
    """A client that may create buckets. Set `environment` first."""
    from pyarrow.fs import S3FileSystem

    keys = {"access_key": KEY, "secret_key": SECRET, "region": REGION}
    return S3FileSystem(**keys, endpoint_override=endpoint, allow_bucket_creation=True)
