cdef _child(parent, key)
