cimport cython

from robots.behaviour.connection cimport Connection
from robots.behaviour.feel cimport PushMeter
from robots.behaviour.lifecycle cimport Lifecycle
from robots.client.loop cimport Alarm

cdef class Sender:
    cdef Alarm _alarm
    cdef Lifecycle _lifecycle
    cdef Connection _connection
    cdef object _held_by, _name, _read_body, _robot, _runtime, _stream, _when
    cdef double _due_at, _every_s
    cdef bint _has_failed, _has_sent, _is_in_phase, _is_running, _is_stamped

    @cython.locals(connection=Connection, meter=PushMeter)
    cdef _send(self, double now)
