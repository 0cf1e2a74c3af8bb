cimport cython

from robots.wire.struct_steps cimport Run, Step
from robots.wire.struct_values cimport Kind, Size

cdef class Record(Kind):
    cdef readonly dict defaults, members
    cdef readonly Run run
    cdef tuple _steps
    cdef list _sized
    cdef object _keys
    cdef bint _is_copied

    cpdef tuple read(self, data, at, dict record)
    @cython.locals(step=Step)
    cpdef read_into(self, data, at, dict record)
    @cython.locals(step=Step, record=dict)
    cpdef write(self, value)

cdef class List(Kind):
    cdef readonly bint is_deferred
    cdef Kind _item
    cdef Size _size
    cdef Run _run

    cpdef tuple read(self, data, at, dict record)
    cpdef list items(self, data, at, end)
    cdef tuple _read_each(self, data, at, index, count)
    cpdef write(self, value)
