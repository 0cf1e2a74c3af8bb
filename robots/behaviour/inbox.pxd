cdef class Inbox:
    cdef readonly long long path_serial, serial
    cdef Py_ssize_t _bytes, _count
    cdef dict _queues

    cpdef begin_path(self, lasting, newest)
