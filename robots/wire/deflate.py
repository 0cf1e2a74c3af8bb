"""permessage-deflate (RFC 7692), which the `websockets` library negotiates and applies."""

import zlib
from typing import Any

from websockets.extensions.permessage_deflate import ClientPerMessageDeflateFactory, PerMessageDeflate

# A sender may always use less than was agreed. zlib's defaults would cost each robot 220 KB more, for next
# to no gain on the short messages that players send.
_SENDING_WINDOW_BITS, _MEMORY_LEVEL = 12, 5


class _Factory(ClientPerMessageDeflateFactory):
    def process_response_params(self, params: Any, accepted_extensions: Any) -> PerMessageDeflate:
        agreed = super().process_response_params(params, accepted_extensions)
        return PerMessageDeflate(
            agreed.remote_no_context_takeover,
            agreed.local_no_context_takeover,
            agreed.remote_max_window_bits,
            min(agreed.local_max_window_bits, _SENDING_WINDOW_BITS),
            self.compress_settings,
        )


# The offer that Chrome makes, so that the server chooses what it would for players.
OFFER = [_Factory(client_max_window_bits=True, compress_settings={"memLevel": _MEMORY_LEVEL})]


def restart_if_finished(extension: Any) -> None:
    """A message may end its deflate stream. The library would then read each later one as empty."""
    if not extension.remote_no_context_takeover and extension.decoder.eof:
        extension.decoder = zlib.decompressobj(wbits=-extension.remote_max_window_bits)
