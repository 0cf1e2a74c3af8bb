"""Checks at load of the certificates that a metrics endpoint needs."""

from robots.scenario.load_spec import MetricsSpec
from robots.scenario.source import Source

_KEYS = ("target", "metrics", "tls")


def check_metrics_files(metrics: MetricsSpec | None, source: Source) -> None:
    names = {key: name for key in ("ca", "cert", "key") if metrics and (name := getattr(metrics.tls, key))}
    if metrics is None or not names:
        return
    # Here, since it imports `ssl`, which Locust must patch first.
    from robots.wire.tls import make_context

    with source.problems.collecting():
        for key, name in names.items():
            source.need_file(name, "file", *_KEYS, key)
        try:
            make_context(metrics.tls, source.folder)
        except OSError as error:
            source.error(_KEYS, f"certificates and keys must be PEM files, with no password: {error}.")
