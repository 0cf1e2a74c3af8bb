cimport cython

from robots.client.clock cimport SharedClock

cdef class StampMeter:
    cdef SharedClock _clock
    cdef object _accounting, _field, _forgotten, _last, _listed, _opened, _pauses, _push, _seen
    cdef object _seen_earlier, _suspects
    cdef readonly object newest
    cdef Py_ssize_t _listed_count
    cdef double _forget_at
    cdef bint _has_complained, _is_new

    cdef _first_sight(self, value, double read_at)
    @cython.locals(delay_s=double)
    cdef _time(self, stamp, double read_at)
