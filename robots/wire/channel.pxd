from robots.wire.framing cimport Reader

cdef class Channel(Reader):
    cdef readonly bytearray outgoing
    cdef readonly long long framed_bytes
    cdef Reader _framer
    cdef Reader _outermost
    cdef object _encode, _pipeline, _tap
    cdef readonly object _tls, _websocket, phase

    cpdef receive(self, bytes data, list messages)
    cpdef take_outgoing(self)
    cdef _queue(self, frame)
    cpdef _flush(self)
