"""Object stores, as moto's S3 server on the loopback address plays one."""

import gzip
import http.client
import io
import itertools
import re
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

import bigcomm
from benchmarks import mock_store
from bigcomm.cli.main import main
from bigcomm.errors import InputError
from bigcomm.io.locations import overlapped
from bigcomm.io.output import check_destination, write_table
from bigcomm.io.tables import read_table

NUMBERS = itertools.count()
PATH = pa.table({"source": [1, 2], "target": [2, 3]})


@pytest.fixture(scope="module")
def endpoint():
    with mock_store.serve() as address, pytest.MonkeyPatch.context() as patch:
        for name, value in mock_store.environment(address).items():
            patch.setenv(name, value)
        yield address


@pytest.fixture
def bucket(endpoint):
    store, name = mock_store.file_system(endpoint), f"bucket-{next(NUMBERS)}"
    store.create_dir(name)

    def put(key, data=PATH):
        if isinstance(data, pa.Table):
            pq.write_table(data, sink := io.BytesIO())
            data = sink.getvalue()
        request(endpoint, "PUT", f"/{name}/{key}", data, {"x-amz-acl": "public-read"})

    def keys():
        infos = store.get_file_info(fs.FileSelector(name, recursive=True))
        return sorted(info.path.removeprefix(f"{name}/") for info in infos if info.is_file)

    return SimpleNamespace(name=name, url=f"s3://{name}", store=store, put=put, keys=keys)


def request(endpoint, method, path, body, headers):
    connection = http.client.HTTPConnection(endpoint.removeprefix("http://"))
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.getheaders(), response.read()


@pytest.fixture
def proxy(endpoint):
    """A way to the server that counts the bytes fetched, and denies or drops what `fault` says."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            while self.headers["Transfer-Encoding"] and not body.endswith(b"\r\n0\r\n\r\n"):
                body += self.rfile.readline()
            if (fault := way.fault(self.command, self.path, self.headers)) == "deny":
                status, data = 403, b"<Error><Code>AccessDenied</Code></Error>"
                headers = [("Content-Length", str(len(data)))]
            else:
                status, headers, data = request(
                    endpoint, self.command, self.path, body, self.headers
                )
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(data[: len(data) // 2] if fault == "drop" else data)
            way.fetched += len(data)
            self.close_connection = True

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        store = fs.S3FileSystem(
            endpoint_override=f"http://127.0.0.1:{server.server_port}",
            region=mock_store.REGION,
            retry_strategy=fs.AwsStandardS3RetryStrategy(1),
        )
        way = SimpleNamespace(fault=lambda *_: None, fetched=0, store=store)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield way
        server.shutdown()


def test_files_folders_globs_and_lists(read, bucket):
    bucket.put("e/dt=1/part-0.parquet")
    bucket.put("e/dt=2/a%20b.csv.gz", gzip.compress(b"source,target\n3,4\n"))
    bucket.put("e/dt=3/000000_0", b"4\x015\n")
    bucket.put("e/_SUCCESS", b"")
    sources = {
        f"{bucket.url}/e/": [1, 2, 3, 4],
        bucket.url: [1, 2, 3, 4],
        f"{bucket.url}/e/dt=[12]": [1, 2, 3],
        f"{bucket.url}/**/*.parquet?region=us-east-1": [1, 2],
        f"{bucket.url}/e/dt=%3F/0*": [4],
        f"{bucket.url}/e/dt=2/a b.csv.gz": [3],
        (f"{bucket.url}/e/dt=1", f"{bucket.url}/e/dt=1/part-0.parquet"): [1, 2],
    }
    for source, firsts in sources.items():
        assert [edge[0] for edge in read(source, pickled=True).edges] == firsts, source
    for source in (f"{bucket.name}/e/dt=1", f"{bucket.url}/e/dt=1"):
        assert read(source, filesystem=bucket.store).edges == [(1, 2), (2, 3)]


def test_text_in_many_parts_and_whole_formats(read, bucket, small_blocks):
    bucket.put("a.csv", b"".join(b"%d,%d\n" % (at, at + 1) for at in range(900)))
    found = read(f"{bucket.url}/a.csv")
    assert (found.edges, found.parts > 4) == ([(at, at + 1) for at in range(900)], True)
    bucket.put("a.net", b"*Vertices 2\n*Edges\n1 2\n")
    bucket.put("a.jsonl", b'{"from": 1, "to": 2}')
    assert read(f"{bucket.url}/a.net").edges == read(f"{bucket.url}/a.jsonl").edges == [(1, 2)]


def test_a_listing_of_over_a_thousand_parts(read, bucket):
    # The last is on the listing's second page; parts without rows are listed but not fetched.
    overlapped(
        lambda at: bucket.put(f"e/part-{at:04}.csv", b"" if at % 50 else b"0,%d\n" % at),
        range(1051),
    )
    assert read(f"{bucket.url}/e").edges == [(0, at) for at in range(0, 1051, 50)]


def test_only_the_needed_columns_are_fetched(read, bucket, proxy):
    ids = np.arange(2000)
    payload = [np.random.default_rng(at).bytes(2000) for at in ids]
    bucket.put("e.parquet", pa.table({"source": ids, "payload": payload, "target": ids + 1}))
    assert read(f"{bucket.name}/e.parquet", filesystem=proxy.store).rows == 2000
    assert 0 < proxy.fetched < 400_000  # of 4 MB


def test_tables_and_jobs_on_a_store_are_vetted(read, bucket):
    bucket.put("calls/dt=1/part-0.parquet")
    bucket.put("calls/_temporary/0/part-1.parquet")
    with pytest.raises(InputError, match="unfinished"):
        read(f"{bucket.url}/calls")
    bucket.put("calls/_SUCCESS", b"")
    bucket.put("calls/_delta_log/0.json", b"{}")
    with pytest.raises(InputError, match="DeltaTable"):
        read(f"{bucket.url}/calls/dt=1/*")


@pytest.mark.parametrize("key", ["", "/e.parquet", "/*.csv"])
def test_a_missing_bucket(read, endpoint, key):
    with pytest.raises(InputError, match=r"s3://absent.*check the path"):
        read(f"s3://absent{key}")
    with pytest.raises(InputError, match=r"s3://absent/out.csv cannot be written.*bucket"):
        check_destination("s3://absent/out.csv")


@pytest.mark.parametrize("fault", ["deny", "drop"])
@pytest.mark.parametrize("name", ["1.parquet", "1.csv", "1.csv.gz"])
@pytest.mark.parametrize("spared", [0, 1])
def test_a_request_that_fails_gives_no_graph(read, bucket, proxy, fault, name, spared):
    text = b"source,target\n" + b"".join(b"%d,1\n" % at**3 for at in range(20_000))
    bucket.put("e/0.parquet")
    table = pa.table({"source": np.arange(40_000) ** 3, "target": np.arange(40_000)})
    bucket.put(f"e/{name}", {"1.csv": text, "1.csv.gz": gzip.compress(text, 1)}.get(name, table))
    fetches = itertools.count()
    proxy.fault = lambda method, path, _: (
        method == "GET" and name in path and next(fetches) >= spared and fault
    )
    with pytest.raises(
        InputError, match=rf"e/{name} cannot be read.*credentials and the connection"
    ):
        read(f"{bucket.name}/e", filesystem=proxy.store)


def test_a_denied_listing(read, bucket, proxy):
    bucket.put("e/0.parquet")
    proxy.fault = lambda *_: "deny"
    with pytest.raises(InputError, match=r"ACCESS_DENIED.*credentials"):
        read(f"{bucket.name}/e", filesystem=proxy.store)


@pytest.mark.parametrize("name", ["out.parquet", "new/out.csv"])
def test_writing(bucket, name):
    check_destination(f"{bucket.url}/{name}")
    for table in (PATH[:1], PATH):
        write_table(table, f"{bucket.url}/{name}")
    assert (bucket.keys(), read_table(f"{bucket.url}/{name}")) == ([name], PATH)
    with pytest.raises(InputError, match="also an input"):
        check_destination(f"{bucket.url}/{name}", [f"{bucket.url}/{name}?region=us-east-1"])


@pytest.mark.parametrize("step", ["rows", "upload", "move"])
def test_a_failed_write_leaves_the_earlier_object(bucket, proxy, step):
    def batches():
        yield from PATH.to_batches()
        if step == "rows":
            raise InputError("these rows cannot be written")

    def fault(method, path, headers):
        return method == "PUT" and ("x-amz-copy-source" in headers) == (step == "move") and "deny"

    bucket.put("out.csv", b"node,label\n1,earlier\n")
    proxy.fault = fault
    cause = {"rows": "these rows", "upload": "ACCESS_DENIED", "move": "ACCESS_DENIED.*CopyObject"}
    with pytest.raises(InputError, match=cause[step]):
        rows = pa.RecordBatchReader.from_batches(PATH.schema, batches())
        write_table(rows, f"{bucket.name}/out.csv", filesystem=proxy.store)
    assert bucket.keys() == ["out.csv"]
    assert read_table(f"{bucket.url}/out.csv")["label"].to_pylist() == ["earlier"]


def test_credentials_are_never_shown(bucket, capsys):
    bucket.put("e/0.csv", b"1,2,3\n")
    bucket.put("bad.parquet", b"PAR1")
    keyed = f"s3://key:hidden%2Fword@{bucket.name}"
    assert main(["info", f"{keyed}/e?region=us-east-1", "-v"]) == 0
    said = "".join(capsys.readouterr())
    assert f'"source": "{bucket.url}/e/0.csv"' in said
    urls = [
        *(f"{keyed}/{key}" for key in ("absent", "bad.parquet", "*.tsv", "e?token=hidden")),
        f"s3://key:hidden/word@{bucket.name}/e",
        f"s3://key:hidden word@{bucket.name}/e",
        "unknown://key:hidden@place/e",
    ]
    for url in urls:
        with pytest.raises(InputError) as refusal:
            bigcomm.load(url)
        said += "".join(traceback.format_exception(refusal.value))
        assert main(["generate", "-n", "9", "-K", "2", "-o", f"{url}.xyz"]) in (2, 3)
        assert main(["evaluate", url, url]) == 3
        with pytest.raises(SystemExit):
            main(["evaluate", "a", "b", url])
    assert not re.search("hidden|dummy-secret", said + "".join(capsys.readouterr()))
