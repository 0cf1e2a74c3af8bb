from robots.client.loop cimport Loop
from robots.client.transport cimport Transport

cdef Loop _loop

cdef class TcpTransport(Transport):
    cdef object _backlog, _held, _reader, _socket, _stamped, _writer

    cpdef write(self, data, stamped, name=*)
    cpdef flush(self)
