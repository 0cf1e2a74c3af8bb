cimport cython

cdef Py_ssize_t _MAX_SIZE

@cython.final
cdef class EventType:
    cdef readonly int number
    cdef readonly object kind, name
    cdef double samples_left
    cdef long long sizes
    cdef tuple keys

    cdef bint is_known(self, body)
    cpdef search(self, name, body, bint is_login)

@cython.final
cdef class EventTypes:
    cdef readonly list by_number
    cdef dict _by_kind

    @cython.locals(by_name=dict, found=EventType)
    cpdef EventType of(self, kind, name)
    cdef EventType _add(self, kind, name)
