from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.runtime cimport Runtime

cdef class StateLoop:
    cdef readonly Runtime runtime
    cdef Lifecycle _lifecycle
    cdef object _idle, _path_times, _robot, _rounds
    cdef double _idle_before_s, _path_began_at, _session_ends_at

    cdef _play_state(self)
    cdef _pause(self)
    cdef _go_idle(self)
