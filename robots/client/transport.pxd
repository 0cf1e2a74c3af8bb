cdef class Receiver:
    cpdef on_data(self, data, now)

cdef class Transport:
    cdef readonly Receiver receiver
    cdef public long long received_bytes, sent_bytes

    cpdef write(self, data, stamped, name=*)
    cpdef flush(self)
