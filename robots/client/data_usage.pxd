cimport cython

from robots.client.loop cimport Alarm
from robots.metrics.byte_counter cimport ByteCounter

cdef class DataUsage:
    cdef Alarm _alarm
    cdef ByteCounter _received, _sent
    cdef list _open
    cdef long long _closed_received, _closed_sent, _counted_received, _counted_sent
    cdef double _from
    cdef bint _is_busy

    cpdef double touch(self, double now)
    @cython.locals(seconds=cython.longlong)
    cdef _catch_up(self, double now)
    @cython.locals(sent=cython.longlong, received=cython.longlong)
    cdef _count(self, double span_s)
