cdef class Strays:
    cdef dict _by_name, _by_number, _overdue

    cpdef answered(self, reply, bint is_by_number, data, double now)
    cpdef sort(self, message, data, double now)
