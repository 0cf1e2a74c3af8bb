cimport cython

from robots.client.transport cimport Transport

cdef class Alarm:
    cdef object ring
    cdef readonly double due_at
    cdef long long tick

    cpdef set(self, double due_at)

cdef class Loop:
    cdef list reads, writers, _ticks
    cdef dict _alarms
    cdef object _timer
    cdef long long _timer_tick, turn

    cpdef add_read(self, Transport transport, data)
    @cython.locals(transport=Transport, reads=list, writers=list)
    cdef _finish_turn(self, bint is_timer_due)
    @cython.locals(alarms=list)
    cdef add_alarm(self, Alarm alarm)
    cdef remove_alarm(self, Alarm alarm)
    cdef _start_timer(self, long long tick)
    @cython.locals(alarm=Alarm, due=list, ticks=list)
    cdef _ring_alarms(self)

cdef Loop _loop
