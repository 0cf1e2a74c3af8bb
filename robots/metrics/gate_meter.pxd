cimport cython

cdef class _OwnTimes:
    cdef public list samples
    cdef public long long count
    cdef public double total_s

cdef class GatePlayer:
    cdef object _meter, _blocked_ns, _drops, _failures, _part, _told
    cdef dict _times
    cdef double _slowest_s

    @cython.locals(own=_OwnTimes)
    cpdef request(self, name, double latency_s, double paused_s)
