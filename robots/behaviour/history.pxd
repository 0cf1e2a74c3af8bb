cimport cython

from robots.behaviour.body_copies cimport BodyCopies, copy_of
from robots.behaviour.checkpoints cimport Checkpoints
from robots.behaviour.event_types cimport EventType, EventTypes
from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.ring cimport Ring

cdef long long _REPEATS_KEPT

cdef class History:
    cdef readonly Checkpoints checkpoints
    cdef BodyCopies _bodies
    cdef Ring _events
    cdef EventTypes _types
    cdef long long _repeated
    cdef double _last_at
    cdef Lifecycle _lifecycle
    cdef object _last_secret

    @cython.locals(state=EventType)
    cpdef note_state(self, name, long long draws, double now)
    cpdef note_row(self, id, bint has_waited)
    @cython.locals(message=EventType, is_flood=bint)
    cpdef note_message(self, kind, name, body, Py_ssize_t frame_bytes, double now)
    @cython.locals(message=EventType)
    cpdef note_fixed(self, fixed, double now)
    @cython.locals(message=EventType, repeated=cython.longlong)
    cpdef note_repeated(self, kind, name, body, Py_ssize_t frame_bytes, double now)
    @cython.locals(event=EventType, messages=int, back=int)
    cpdef bint has_recent_push(self, name)
    @cython.locals(at_ms=cython.longlong)
    cdef _add(self, EventType event, double now)
    cdef _learn(self, EventType message, name, body)
