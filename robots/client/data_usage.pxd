cimport cython

cdef class DataUsage:
    cdef list _open
    cdef tuple _closed, _counted, _rated
    cdef object _rated_at, _recorder

    cpdef sample(self, now)
    @cython.locals(sent=cython.longlong, received=cython.longlong)
    cdef _count(self)
