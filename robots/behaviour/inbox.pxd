cdef class Inbox:
    cdef readonly long long path_serial, serial
    cdef Py_ssize_t _bytes, _count
    cdef dict _queues

    cpdef add(self, name, body, read_at, Py_ssize_t size, error=*)
    cpdef begin_path(self, lasting, newest)
