from robots.wire.channel cimport Channel
from robots.wire.framing cimport Framer, note_size

cdef class PackedFramer(Framer):
    cpdef receive(self, bytes data, list messages)

cdef class DatagramChannel(Channel):
    cdef _leaving(self, frame)
    cpdef _flush(self)
