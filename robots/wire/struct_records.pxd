cimport cython

from robots.wire.struct_values cimport Kind, Size

cdef class Step:
    cpdef read(self, data, at, dict record)
    cpdef write(self, dict record)

cdef class Member(Step):
    cdef readonly Kind kind
    cdef readonly object name, source, when
    cdef public object default

    cpdef bint is_present(self, dict record) except -1
    cpdef read(self, data, at, dict record)
    cpdef write(self, dict record)

cdef class Run(Step):
    cdef readonly object codes, order, size_bytes, values_of
    cdef readonly tuple names
    cdef tuple _members, _places
    cdef list _readers
    cdef object _pack, _unpack, _unpack_all

    cpdef read(self, data, at, dict record)
    @cython.locals(row=tuple, record=dict)
    cpdef list read_all(self, data)
    @cython.locals(at=Py_ssize_t)
    cdef _fill(self, dict record, tuple row)
    cpdef write(self, dict record)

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
