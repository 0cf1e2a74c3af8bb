from robots.client.loop cimport Alarm

cdef int _PUSH_TAKEN

cdef class GapMeter:
    cdef Alarm _alarm
    cdef list _gaps, _signs_due_at
    cdef object _advice, _context, _name, _pauses, _runtime, _samples
    cdef double _came_at, _every_s, _excused_at, _last_at, _limit_s
    cdef bint _is_lingering, _is_resumed, _is_stopped

    cpdef add(self, double now)
    cpdef bint ends_excused_gap(self, double now)
    cdef bint _is_excused_gap(self, double now)
    cdef _note_gap(self, double now)
