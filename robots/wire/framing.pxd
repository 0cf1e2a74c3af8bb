cimport cython

from robots.wire.header cimport Layout

@cython.locals(at=Py_ssize_t, count=Py_ssize_t)
cpdef note_size(list messages, Py_ssize_t first, Py_ssize_t size)

cdef class Reader:
    cpdef receive(self, bytes data, list messages)

cdef class Framer(Reader):
    cdef Layout _layout
    cdef object _deliver
    cdef bint _is_whole
    cdef readonly object tap

    cdef tuple _read_header(self, bytes data)
    cpdef receive(self, bytes data, list messages)

cdef class LengthFramer(Framer):
    cdef object _held, _needed_bytes
    cdef bint _has_hinted

    cpdef receive(self, bytes data, list messages)
