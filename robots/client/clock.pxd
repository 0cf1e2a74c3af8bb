cimport cython

cdef class SharedClock:
    cdef double _offset_s, _settled_at, _slew
    cdef readonly long long last_stamp
    cdef public list made

    cpdef double time_s(self, double now)
    @cython.locals(stamp=cython.longlong)
    cpdef stamp(self, double now)
