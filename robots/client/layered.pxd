cimport cython

from robots.client.loop cimport Alarm
from robots.client.transport cimport Receiver
from robots.client.udp cimport UdpTransport

cdef class LayeredTransport(UdpTransport):
    cdef readonly object layer
    cdef Alarm _alarm
    cdef Receiver _upper
    cdef list _datagrams
    cdef bint _is_in_hook, _is_peer_gone

    cpdef write(self, data, stamped, name=*)
    @cython.locals(frames=list)
    cpdef on_datagram(self, datagram, now)
    cdef _deliver(self, list frames, now)
    cdef _settle(self, stamped)

cdef _collect(given, list frames)

cdef class _FromSocket(Receiver):
    cdef LayeredTransport _owner

    cpdef on_data(self, data, now)
