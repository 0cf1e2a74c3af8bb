cdef class Position

cdef class RobotMachine:
    cdef readonly object graph, idle, kind
    cdef dict _events, _repeated

    cpdef move(self, Position position, named)

cdef class Position:
    cdef public object state
    cdef readonly object robot
    cdef RobotMachine _machine
    cdef object _named

    cpdef advance(self)
