cdef class Kind:
    cdef readonly object declared, from_wire, min_bytes, order, to_wire
    cdef readonly bint is_tail
    cdef readonly Py_ssize_t depth
    cdef public bint is_fixed
    cdef public object code

    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, value)

cdef class Integer(Kind):
    cdef readonly object high, low
    cdef object _scale, _span, _wire
    cdef bint _is_byte, _is_complement, _wraps

    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, value)

cdef class Size:
    cdef readonly Integer prefix
    cdef readonly object fixed, source, word

    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, count, noun)

cdef class Float(Kind):
    cdef object _struct

    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, value)

cdef class Boolean(Kind):
    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, value)

cdef class Bytes(Kind):
    cdef Size _size
    cdef object _encoding, _noun, _unit_bytes, _zero
    cdef bint _is_filled

    cpdef tuple read(self, data, at, dict record)
    cpdef write(self, value)
    cdef _find_zero(self, data, start, end)
    cdef _encode(self, value)
