cdef class Layout:
    cdef readonly tuple fields, names, slots
    cdef readonly object counts, length_at, max_body_bytes, min_bytes

    cpdef tuple read(self, data, at)
    cpdef write(self, body, message_id, seq)

cdef class PackedLayout(Layout):
    cdef object _counted_bytes, _id_at, _length_at, _pack, _seq_at, _unpack
    cdef list _constants, _initial
    cdef bint _length_only

    cpdef tuple read(self, data, at)
    cpdef write(self, body, message_id, seq)
