cdef class Sequence:
    cdef object _bodies, _every_s, _highest, _highest_at, _jumps, _jumps_s, _known, _missing, _step, _wrap
    cdef list _old
    cdef public object seen_step

    cpdef add(self, number, body, now, feel)
    cdef _advance(self, steps, number, body, now, feel)
