cimport cython

from robots.behaviour.feel cimport PushMeter
from robots.behaviour.history cimport History
from robots.behaviour.inbox cimport Inbox
from robots.metrics.recorder cimport Recorder

cdef class PushReader:
    cdef readonly bint is_in_handler
    cdef Recorder _recorder
    cdef History _history
    cdef Inbox _inbox
    cdef frozenset _rhythm_ends
    cdef set _takeable
    cdef object _awaited, _context, _handlers, _robot, _rules, _runtime

    @cython.locals(is_outdated=bint, meter=PushMeter)
    cpdef receive(self, push, read_at, dict meters)
    cpdef note_passed(self, name, now)

cdef _apply_rule(rule, body, kept)
