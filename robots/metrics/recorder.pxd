cdef class Recorder:
    cdef public object listener
    cdef readonly object edges, examples, gates, longest_waits_s, pauses, players, received_bytes, sent_bytes, signs
    cdef dict _latencies, _settled
    cdef object _connects, _failed_latencies, _heartbeats, _judged_names, _path_ends, _paused
    cdef object _feel, _slice, _slow, _states, _timers, _unpaused, _waits

    cpdef request(self, name, latency_s)
    cpdef sent(self, name)
    cpdef push(self, name)
    cpdef state(self, robot_type, state)
    cpdef path_ended(self, kind)
