cimport cython

cdef Py_ssize_t _RECORD_BYTES

@cython.final
cdef class Ring:
    cdef bytearray _data
    cdef Py_ssize_t _at, _full_bytes
    cdef bint _has_wrapped

    @cython.locals(data=bytearray, at=Py_ssize_t)
    cpdef add(self, int label, long long number)
    cpdef drop_newest(self)
    @cython.locals(at=Py_ssize_t)
    cpdef int label_before(self, Py_ssize_t count)
    cdef _make_room(self)
