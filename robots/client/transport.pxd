cdef class Transport:
    cdef readonly bint is_open
    cdef public object on_data, on_end

    cpdef write(self, data, stamped)
    cpdef flush(self)
