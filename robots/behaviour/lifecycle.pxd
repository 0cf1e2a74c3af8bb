cimport cython

from robots.client.waiter cimport Waiter

cdef class Lifecycle:
    cdef Waiter _waiter
    cdef object _context, _player
    cdef int _calls_without_waiting
    cdef readonly object index, interruption
    cdef readonly bint is_recovering, is_unheard, leaving, online, resting, stopping
    cdef readonly double longest_rest_s, rested_s

    cpdef begin_state(self)
    cpdef check_in(self)
    cpdef wait_until(self, double deadline)
    @cython.locals(began_at=double)
    cpdef rest(self, double seconds)
    cpdef let_others_run(self)
