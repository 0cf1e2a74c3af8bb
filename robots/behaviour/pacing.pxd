cdef class Pacer:
    cdef readonly double late_s
    cdef double _cadence_s, _longest_s, _shift_s, _shortest_s
    cdef bint _is_in_phase
    cdef object _context, _due_at, _random

    cpdef double next_pause_s(self, double idle_s)
