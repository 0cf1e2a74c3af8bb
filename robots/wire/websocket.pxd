cimport cython

from robots.wire.framing cimport Reader

cdef int WHOLE_BINARY, WHOLE_TEXT

cdef class WebSocket(Reader):
    cdef Reader _binary_reader, _text_reader
    cdef readonly bint ready
    cdef readonly long long framed_bytes
    cdef bint _checks_bytes, _fragments_are_text
    cdef object _bare_texts, _binary_start, _deflate, _encode, _fragments, _held, _opening, _outgoing
    cdef object _protocol, _text_start
    cdef Py_ssize_t _longest_bare_text, _max_bytes, _needed_bytes

    @cython.locals(size=Py_ssize_t)
    cpdef wrap(self, payload, bint is_text=*)
    @cython.locals(
        at=Py_ssize_t, end=Py_ssize_t, first=int, length=Py_ssize_t, size=Py_ssize_t, start=Py_ssize_t
    )
    cpdef receive(self, bytes data, list messages)
    cdef _receive_text(self, bytes payload, list messages)
