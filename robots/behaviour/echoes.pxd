from robots.behaviour.stamp_delay cimport StampMeter

cdef class EchoWatch:
    cdef StampMeter _meter
    cdef object _name, _newest, _own, _runtime
    cdef long long _inputs
    cdef double _limit_s, _unshown_s
    cdef bint _is_told

    cpdef note_input(self, double every_s)
    cpdef check(self, now)
    cpdef rest(self)
