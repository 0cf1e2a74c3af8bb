cdef class PushReader:
    cdef readonly bint is_in_handler
    cdef object _context, _handlers, _history, _inbox, _recorder, _robot, _rules, _runtime

    cpdef receive(self, push, read_at, size)

cdef _apply_rule(rule, body, kept)
