from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.runtime cimport Runtime

cdef class StateLoop:
    cdef readonly Runtime runtime
    cdef readonly Lifecycle _lifecycle
    cdef readonly object _random, _robot
    cdef public object _rounds
    cdef object _idle, _path_times
    cdef double _idle_before_s, _path_began_at, _session_ends_at

    cdef _play_state(self)
    cpdef _choose_state(self)
    cpdef _pause(self)
    cdef _go_idle(self)
