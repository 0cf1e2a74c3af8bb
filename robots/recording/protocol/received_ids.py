"""Which readings of the server's header may be its id, given those that may be the client's."""

from collections import Counter
from collections.abc import Callable

from robots.recording.protocol.columns import Reading, Side
from robots.recording.protocol.naming import may_be_id


def received_ids(
    received: Side, sent_ids: set[frozenset[int]], is_bare: Callable[[int], bool]
) -> set[Reading]:
    """`is_bare` says whether the message in a row has no content, as a refusal has none."""
    varying = [each for each in received.readings if len(each.distinct) > 1]
    shared = [each for each in varying if any(shares_ids(ids, each.distinct) for ids in sent_ids)]
    known = frozenset[int]().union(*sent_ids)

    def has_error_code(wide: Reading, narrow: Reading) -> bool:
        """Whether the bytes that it adds only set apart some bare replies to the same requests."""
        if wide.cells | narrow.cells != wide.cells or len(wide.distinct) <= len(narrow.distinct):
            return False
        splits = Counter(id_ for id_, _ in set(zip(narrow.values, wide.values, strict=True)))
        apart = [row for row, id_ in enumerate(narrow.values) if splits[id_] > 1]
        kinds = {(narrow.values[row], wide.values[row]) for row in apart if not is_bare(row)}
        is_asked = all(narrow.values[row] in known for row in apart)
        is_new = any(wide.values[row] not in known for row in apart)
        return is_asked and is_new and len(kinds) == len(dict(kinds))

    def is_fragment(reading: Reading) -> bool:
        """Part of an id that replies repeat. It merges kinds of message, which can fake a refusal."""
        whole = [each for each in shared if each.cells & reading.cells]
        return bool(whole) and all(
            len(set(zip(reading.values, each.values, strict=True))) > len(reading.distinct) for each in whole
        )

    return {
        each
        for each in varying
        if (each in shared or (may_be_id(received, each) and not is_fragment(each)))
        and not any(has_error_code(each, narrow) for narrow in shared)
    }


def shares_ids(sent: frozenset[int], received: frozenset[int]) -> bool:
    """Replies often have the ids of their requests."""
    return len(sent & received) * 2 > len(sent)
