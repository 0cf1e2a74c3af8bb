cimport cython

from robots.wire.header cimport Layout

cdef class Framer:
    cdef Layout _layout
    cdef object _deliver
    cdef public object tap

    cpdef receive(self, data, list messages)

cdef class LengthFramer(Framer):
    cdef object _held, _needed_bytes

    cpdef receive(self, data, list messages)
