"""How much is read."""

from robots.files.disk import MEGABYTE

# Of all the files together. Most of a packet capture is often headers and other programs' TLS.
MAX_FILE_BYTES = 1024 * MEGABYTE
# The traffic in memory, once inflated. It leaves half of 500 MB to the steps that learn from it.
MAX_KEPT_BYTES = 240 * MEGABYTE
# One WebSocket message or HTTP body, once inflated.
MAX_MESSAGE_BYTES = 16 * MEGABYTE
# The first line and headers of an HTTP message. Servers allow far less.
MAX_HEAD_BYTES = 256 * 1024
