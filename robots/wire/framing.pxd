from robots.wire.header cimport Layout

cdef class Reader:
    cpdef receive(self, bytes data, list messages)

cdef class Framer(Reader):
    cdef Layout _layout
    cdef object _deliver
    cdef readonly object tap

    cpdef receive(self, bytes data, list messages)

cdef class LengthFramer(Framer):
    cdef object _held, _needed_bytes

    cpdef receive(self, bytes data, list messages)
