from robots.client.waiter cimport Waiter

cdef class PathRunner:
    cdef readonly object row
    cdef readonly long long progress
    cdef Waiter _waiter
    cdef object _context, _inbox, _recorder, _robot, _runtime
    cdef int _depth
    cdef bint _may_reconnect

    cpdef play(self, routine, max_steps, bint is_counted, bint is_state)
    cpdef run(self, routine, max_steps=*)
