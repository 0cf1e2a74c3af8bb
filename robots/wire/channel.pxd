from robots.wire.framing cimport Framer

cdef class Channel:
    cdef readonly bytearray outgoing
    cdef readonly object receive
    cdef Framer _framer
    cdef object _encode, _pipeline, _receive, _tls, _websocket
    cdef bint _plain

    cpdef encode(self, name, body, seq)
