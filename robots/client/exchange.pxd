cimport cython

from robots.client.requests cimport Request
from robots.client.transport cimport Transport
from robots.wire.channel cimport Channel
from robots.wire.framing cimport Reader

cdef class Exchange:
    cdef readonly Channel channel
    cdef readonly Transport transport
    cdef readonly dict pending
    cdef readonly double heard_at
    cdef readonly bint is_ready
    cdef Reader _reader
    cdef bytearray _outgoing
    cdef object _beat_body, _encode, _given_up, _heartbeat, _pauses, _protocol
    cdef long long _last_number, _number
    cdef double _beat_at, _timeout_s
    cdef bint _answers_heartbeats, _uses_seq

    cpdef request(self, Request request, body)
    cpdef send(self, name, body, stamped)
    @cython.locals(request=Request)
    cpdef list receive(self, data, double now)
    cdef _unasked(self, message, double now)
