from robots.behaviour.history cimport History
from robots.behaviour.inbox cimport Inbox
from robots.client.requests cimport Request
from robots.client.waiter cimport Waiter
from robots.metrics.recorder cimport Recorder

cdef int MAX_NESTING, STEPS_PER_YIELD

cdef class PathRunner:
    cdef readonly object row
    cdef readonly long long progress
    cdef Waiter _waiter
    cdef History _history
    cdef Inbox _inbox
    cdef Recorder _recorder
    cdef object _context, _robot, _runtime
    cdef int _depth
    cdef bint _may_reconnect

    cpdef play(self, routine, max_steps, bint is_counted, bint is_state)
    cpdef run(self, routine, max_steps=*)
