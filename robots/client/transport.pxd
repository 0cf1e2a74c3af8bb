cdef class Receiver:
    cpdef on_data(self, data, now)

cdef class Transport:
    cdef readonly Receiver receiver

    cpdef write(self, data, stamped)
    cpdef flush(self)
