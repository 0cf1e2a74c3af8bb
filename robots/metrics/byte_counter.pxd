cdef class ByteCounter:
    cdef dict _by_name
    cdef list _rates
    cdef long long _total

    cpdef add_frame(self, name, size)
    cpdef add_total(self, long long size)
    cpdef add_rate(self, double bytes_per_s)
