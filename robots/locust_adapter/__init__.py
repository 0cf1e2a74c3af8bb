"""All that touches Locust. Its private parts are touched only in `internals` and `rpc`."""
