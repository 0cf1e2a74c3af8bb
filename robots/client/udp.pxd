from robots.client.loop cimport Alarm, Loop
from robots.client.transport cimport Transport

cdef Loop _loop
cdef int _TURNS_BEHIND, _MOST_READS

cdef class UdpTransport(Transport):
    cdef object _destination, _held, _kept, _reader, _recorder, _socket, _stamped, _strangers, _strangers_reader
    cdef Alarm _count_alarm
    cdef long long _counted_drops, _last_turn, _turns_in_a_row, _uncounted
    cdef double _first_sent_at
    cdef bint _is_proven

    cpdef write(self, data, stamped, name=*)
    cpdef flush(self)
    cdef bint _read_one(self)
    cdef _take(self, data)
