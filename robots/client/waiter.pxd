from robots.client.loop cimport Alarm

cdef class Waiter:
    cdef Alarm _alarm
    cdef double _deadline
    cdef object _hub, _parked, _steps, awaited
    cdef bint _has_waited

    cpdef wait(self, double deadline, awaited)
    cpdef run(self, steps)
    cpdef notify(self)
    cpdef bint has_waited(self)
