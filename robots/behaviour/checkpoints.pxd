cimport cython

from robots.behaviour.ring cimport Ring

@cython.final
cdef class Checkpoints:
    cdef readonly long long rounds_begun
    cdef Ring _recent
    cdef bytes _upsets
    cdef bint _is_upset

    cpdef note_round(self, int state, long long draws)
    cpdef note_failure(self)
    cdef _add_upset(self, label, draws)
