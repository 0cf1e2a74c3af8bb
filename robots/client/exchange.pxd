cimport cython

from robots.client.requests cimport Request
from robots.client.strays cimport Strays
from robots.client.transport cimport Transport
from robots.metrics.byte_counter cimport ByteCounter
from robots.wire.channel cimport Channel
from robots.wire.framing cimport Reader

cdef class Exchange:
    cdef readonly Channel channel
    cdef readonly Transport transport
    cdef readonly dict pending
    cdef readonly double heard_at
    cdef readonly bint is_ready
    cdef Reader _reader
    cdef ByteCounter _received, _sent
    cdef frozenset _rhythms
    cdef object _wrapper
    cdef Strays _strays
    cdef object _outgoing
    cdef object _answers, _beat_body, _encode, _given_up, _heartbeat, _pauses, _protocol, _robot, _silence_s
    cdef long long _last_number, _number
    cdef double _beat_at, _timeout_s
    cdef bint _always_sends_seq, _answers_heartbeats, _has_named_replies, _uses_seq

    @cython.locals(is_numbered=bint)
    cpdef request(self, Request request, body)
    cpdef send(self, name, body, stamped)
    @cython.locals(request=Request)
    cpdef list receive(self, data, double now)
    cpdef bint is_matched_by_number(self, Request request)
    cdef _frame(self, name, body, seq)
    cdef _take_request(self, message, double now)
    cdef _take_by_name(self, message, double now)
    @cython.locals(is_by_name=bint, request=Request)
    cdef _number_by_name(self, message)
    cdef _reply_name(self, Request request)
    cdef bint _is_servers_heartbeat(self, message)
    cdef _unasked(self, message, data, double now)
