from robots.behaviour.history cimport History
from robots.behaviour.inbox cimport Inbox
from robots.behaviour.lifecycle cimport Lifecycle
from robots.behaviour.machine cimport Position
from robots.behaviour.pacing cimport Pacer
from robots.behaviour.path cimport PathRunner
from robots.client.accounting cimport Accounting
from robots.metrics.recorder cimport Recorder

cdef class Runtime:
    cdef readonly Accounting accounting
    cdef readonly History history
    cdef readonly Inbox inbox
    cdef readonly Lifecycle lifecycle
    cdef readonly Pacer pacer
    cdef readonly PathRunner paths
    cdef readonly Position position
    cdef readonly Recorder recorder
    cdef readonly object connections, context, kind, login, membership, player, pushes, robot, timers
    cdef readonly object data_usage, real_time, rejoining, reuse, unpicked, waiter, walker

    cpdef double idle_s(self)
