cimport cython

cdef class Sum:
    cdef public long long bytes

cdef class ByteCounter:
    cdef dict _by_name
    cdef list _rates
    cdef long long _idle_seconds, _total

    @cython.locals(so_far=Sum)
    cpdef add_frame(self, name, long long size)
    cpdef add_total(self, long long size)
    cpdef add_rate(self, double bytes_per_s)
    cpdef add_idle(self, long long seconds)
