cimport cython

from robots.client.requests cimport Request
from robots.metrics.gate_meter cimport GatePlayer
from robots.metrics.recorder cimport Recorder

cdef double _SLOW_S
cdef int _ANSWERED

cdef class Accounting:
    cdef object _pauses, _place, _player, _status
    cdef Recorder _recorder
    cdef GatePlayer _gate
    cdef list _signs_due_at
    cdef readonly double waited_s

    @cython.locals(waited_s=double, latency_s=double)
    cpdef account(self, Request request, double now, error)
