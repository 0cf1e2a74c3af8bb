cimport cython

cdef Py_ssize_t _BYTES_OVERHEAD, _OUTLINE_CHARS, _OUTLINE_DEPTH, _PAIR_OVERHEAD, _SHORT_LIST
cdef Py_ssize_t _BUDGET_BYTES, _LONGEST_BYTES, _MAX_BODIES
cdef object _pack

@cython.final
cdef class BodyCopies:
    cdef list _copies
    cdef Py_ssize_t _bytes, _count, _oldest

    @cython.locals(copies=list, at=Py_ssize_t)
    cpdef add(self, copy)

@cython.locals(packed=bytes)
cdef Py_ssize_t _cost(copy)
@cython.locals(packed=bytes)
cpdef copy_of(body, Py_ssize_t frame_bytes)
cdef _copy_of_lazy(body, Py_ssize_t frame_bytes)

@cython.final
cdef class _Outliner:
    cdef Py_ssize_t _room

    cdef outline(self, value, Py_ssize_t depth)
    @cython.locals(shown=dict)
    cdef _of_mapping(self, mapping, Py_ssize_t depth)
    @cython.locals(shown=list)
    cdef _of_list(self, items, Py_ssize_t depth)
