cimport cython

cdef double _SLOW_S

cdef class Accounting:
    cdef object _pauses, _place, _player, _recorder, _status
    cdef list _signs_due_at
    cdef readonly double waited_s

    @cython.locals(waited_s=double, latency_s=double)
    cpdef account(self, request, double now, error)
