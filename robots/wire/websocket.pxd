cimport cython

from robots.wire.framing cimport Reader

cdef class WebSocket(Reader):
    cdef Reader _inner
    cdef readonly bint ready
    cdef object _binary_start, _encode, _fragments, _held, _opening, _outgoing, _protocol, _text_start
    cdef Py_ssize_t _max_bytes, _needed_bytes

    @cython.locals(size=Py_ssize_t)
    cpdef wrap(self, payload, bint is_text=*)
    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, length=Py_ssize_t, size=Py_ssize_t, start=Py_ssize_t)
    cpdef receive(self, bytes data, list messages)
