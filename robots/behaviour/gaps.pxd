from robots.client.loop cimport Alarm

cdef int _PUSH_TAKEN

cdef class GapMeter:
    cdef Alarm _alarm
    cdef list _gaps, _signs_due_at
    cdef object _advice, _context, _name, _pauses, _runtime
    cdef double _every_s, _excused_at, _last_at, _limit_s
    cdef bint _is_resumed, _is_stopped

    cpdef add(self, double now)
    cpdef bint is_excused_gap(self, double now)
    cdef _note_gap(self, double now)
