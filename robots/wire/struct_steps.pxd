cimport cython

from robots.wire.struct_values cimport Kind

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
