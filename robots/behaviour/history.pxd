from robots.behaviour.lifecycle cimport Lifecycle

cdef class History:
    cdef dict _keys
    cdef Lifecycle _lifecycle
    cdef object _entries, _sampler

    cpdef append(self, tuple entry)
