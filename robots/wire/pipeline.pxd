from robots.wire.framing cimport Framer, Reader

cdef class Pipeline(Reader):
    cdef readonly object answers, codec, transforms
    cdef readonly Framer framer
    cdef object _decoder, _deliver_declared, _incoming_names, _inward, _on_stream, _outbox, _outward, _sending
    cdef object _phase
    cdef bint _has_id

    cpdef frame(self, made, name, body, seq)
    cpdef receive(self, bytes data, list messages)
