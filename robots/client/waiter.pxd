from robots.client.loop cimport Alarm
from robots.client.requests cimport Request

cdef class Waiter:
    cdef Alarm _alarm
    cdef double _deadline
    cdef object _hub, _parked, _steps
    cdef Request _awaited
    cdef bint _has_waited

    cpdef wait(self, double deadline, Request awaited)
    cpdef run(self, steps)
    cpdef notify(self)
    cpdef bint has_waited(self)
