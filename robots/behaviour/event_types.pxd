cimport cython

cdef Py_ssize_t _MAX_SIZE

@cython.final
cdef class EventType:
    cdef readonly int number
    cdef readonly object fixed_copy, kind, name
    cdef double samples_left
    cdef long long sizes
    cdef tuple keys

    cdef bint is_known(self, body)
    cpdef search(self, name, body, bint is_login)

@cython.final
cdef class EventTypes:
    cdef readonly list by_number
    cdef dict _by_kind, _fixed, _rows

    @cython.locals(by_name=dict, found=EventType)
    cpdef EventType of(self, kind, name)
    @cython.locals(found=EventType)
    cpdef EventType of_row(self, id)
    @cython.locals(found=EventType)
    cpdef EventType of_fixed(self, message)
    cdef EventType _add(self, kind, name)
