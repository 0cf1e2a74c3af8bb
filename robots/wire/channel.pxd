from robots.wire.framing cimport Framer, Reader

cdef class Channel(Reader):
    cdef readonly bytearray outgoing
    cdef Framer _framer
    cdef Reader _outermost
    cdef object _encode, _pipeline, _tls, _websocket

    cpdef receive(self, bytes data, list messages)
    cpdef take_outgoing(self)
    cdef _queue(self, frame)
    cdef _flush(self)
