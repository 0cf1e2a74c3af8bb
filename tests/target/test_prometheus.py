import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from robots.target.processes import Reading
from robots.target.prometheus import ScrapeError, scrape
from tests.support import free_port

PAGE = """\
# HELP process_resident_memory_bytes Resident memory size in bytes.
# TYPE process_resident_memory_bytes gauge
process_resident_memory_bytes 1.5e+08
process_open_fds 42 1700000000000
# TYPE process_cpu_seconds_total counter
process_cpu_seconds_total 3.25
go_threads 9
process_max_fds 1024
rooms{mode="duel",note="a } \\" b"} 3
rooms{mode="raid"} 4
rooms{mode="broken"} NaN
rooms_created_total 900
"""


@pytest.fixture
def serve():
    servers = []

    def serve(page, status=200):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(page.encode())

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.handle_request, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/metrics"

    yield serve
    for server in servers:
        server.server_close()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_standard_series_are_read_and_gauges_summed_over_labels(serve, line_end):
    assert scrape(serve(PAGE.replace("\n", line_end)), ["rooms", "absent"]) == Reading(
        rss_bytes=150_000_000,
        descriptors=42,
        threads=9,
        cpu_s=3.25,
        cpu_s_by_process={(): 3.25},
        rss_by_process={(): 150_000_000},
        descriptors_by_process={(): 42},
        descriptor_use=42 / 1024,
        gauges={"rooms": 7},
    )


@pytest.mark.parametrize(("page", "status"), [("", 503), ("rooms many\n", 200)])
def test_a_broken_page_is_an_error(serve, page, status):
    with pytest.raises(ScrapeError):
        scrape(serve(page, status), ["rooms"])


def test_an_endpoint_that_is_down_is_an_error():
    with pytest.raises(ScrapeError, match="refused"):
        scrape(f"http://127.0.0.1:{free_port()}/metrics", [])
