cimport cython

from robots.behaviour.lifecycle cimport Lifecycle

cdef Py_ssize_t _MAX_SIZE

cdef class Shape:
    cdef double samples_left
    cdef long long sizes
    cdef tuple keys

    cdef search(self, tuple entry, bint is_login)

cdef class History:
    cdef dict _shapes
    cdef Lifecycle _lifecycle
    cdef object _entries, _last_secret

    @cython.locals(by_name=dict, shape=Shape)
    cpdef append(self, tuple entry)
    @cython.locals(shape=Shape)
    cdef _search(self, tuple entry, bint is_login)
