from robots.wire.channel cimport Channel
from robots.wire.framing cimport Framer, note_size

cdef class WholeFramer(Framer):
    cpdef receive(self, bytes data, list messages)

cdef class PackedFramer(Framer):
    cpdef receive(self, bytes data, list messages)

cdef class DatagramChannel(Channel):
    cpdef receive(self, bytes data, list messages)
    cdef _leaving(self, frame)
    cpdef _flush(self)
