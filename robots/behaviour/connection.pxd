cimport cython

from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.pushes cimport PushReader
from robots.client.accounting cimport Accounting
from robots.client.exchange cimport Exchange
from robots.client.loop cimport Alarm
from robots.client.waiter cimport Waiter

cdef class Connection:
    cdef readonly Exchange exchange
    cdef readonly bint is_open
    cdef public object sent_at
    cdef Accounting _accounting
    cdef Alarm _alarm
    cdef Lifecycle _lifecycle
    cdef PushReader _pushes
    cdef Waiter _waiter
    cdef list _signs_due_at
    cdef bint _close_is_expected
    cdef object _context, _endpoint, _history, _inbox, _inbox_serial, _loss, _opened_at, _opening, _pacer
    cdef object _recorder, _runtime, _waiting_call

    cpdef start(self, call, body)
    @cython.locals(events=list)
    cpdef _on_data(self, data, now)
