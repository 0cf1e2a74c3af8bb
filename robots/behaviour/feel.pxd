cimport cython

from robots.behaviour.echoes cimport EchoWatch
from robots.behaviour.gaps cimport GapMeter
from robots.metrics.sequence cimport Sequence

cdef class PushMeter:
    cdef EchoWatch _echo
    cdef GapMeter _gaps
    cdef Sequence _sequence
    cdef list _keys
    cdef readonly bint has_rhythm, is_due
    cdef object _delay, _measure, _name, _rhythms, _runtime, _samples, _source
    cdef bint _has_complained, _uses_seq

    cpdef add(self, push, now)
    cpdef note_stamped_input(self, every_s)
    @cython.locals(keys=list)
    cdef _count(self, Sequence sequence, push, now)
