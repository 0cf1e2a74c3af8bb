cdef class Request:
    cdef public object call, code, error, reply, row, wait
    cdef public double awaited_at, late_s, sent_at, timeout_s
    cdef public Py_ssize_t reply_bytes
    cdef public bint is_done
