cimport cython

from robots.behaviour.lifecycle cimport Lifecycle

cdef Py_ssize_t _MAX_SIZE, _REPEATS_KEPT

cdef class Shape:
    cdef double samples_left
    cdef long long sizes
    cdef tuple keys

    cdef search(self, tuple entry, bint is_login)

cdef class History:
    cdef dict _shapes
    cdef Py_ssize_t _repeated
    cdef Lifecycle _lifecycle
    cdef object _entries, _last_secret

    cpdef append(self, tuple entry)
    cpdef append_repeated(self, tuple entry)
    @cython.locals(by_name=dict, shape=Shape)
    cdef _learn(self, tuple entry)
    @cython.locals(shape=Shape)
    cdef _search(self, tuple entry, bint is_login)
