cimport cython

from robots.behaviour.history cimport History
from robots.behaviour.inbox cimport Inbox
from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.pacing cimport Pacer
from robots.behaviour.pushes cimport PushReader
from robots.client.accounting cimport Accounting
from robots.client.exchange cimport Exchange
from robots.client.loop cimport Alarm
from robots.client.requests cimport Request
from robots.client.transport cimport Receiver
from robots.client.waiter cimport Waiter
from robots.metrics.recorder cimport Recorder

cdef int _HEARD, _SENT

cdef class Connection(Receiver):
    cdef readonly Exchange exchange
    cdef readonly bint has_sent_one_way, is_open, is_playing
    cdef readonly dict meters
    cdef public double sent_at
    cdef Accounting _accounting
    cdef Alarm _alarm
    cdef Lifecycle _lifecycle
    cdef PushReader _pushes
    cdef Waiter _waiter
    cdef History _history
    cdef Inbox _inbox
    cdef Pacer _pacer
    cdef Recorder _recorder
    cdef readonly long long inbox_serial
    cdef double _touch_at
    cdef list _signs_due_at
    cdef readonly bint close_is_expected, is_unheard
    cdef readonly double opened_at, unreadable_at
    cdef readonly object faults, opening, waiting_call
    cdef object _context, _endpoint, _runtime

    @cython.locals(now=double, timeout_s=double)
    cpdef Request start(self, call, body)
    cpdef send_streamed(self, name, body, double now)
    @cython.locals(request=Request)
    cpdef on_data(self, data, now)
