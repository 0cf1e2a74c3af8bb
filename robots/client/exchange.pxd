cimport cython

from robots.client.transport cimport Transport
from robots.wire.channel cimport Channel

cdef class Exchange:
    cdef readonly Channel channel
    cdef readonly Transport transport
    cdef readonly dict pending
    cdef readonly double heard_at
    cdef readonly bint is_ready
    cdef object _beat_body, _given_up, _heartbeat, _last_number, _number, _pauses, _protocol
    cdef double _beat_at, _timeout_s
    cdef bint _answers_heartbeats, _uses_seq

    cpdef request(self, request, body)
    cpdef send(self, name, body, stamped)
    @cython.locals(channel=Channel)
    cpdef list receive(self, data, double now)
    cdef _unasked(self, message, double now)
