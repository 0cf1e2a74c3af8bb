// A KCP echo server on kcp-go, with no encryption and no FEC. It listens on loopback only.
package main

import (
	"log"
	"os"
	"time"

	"github.com/xtaci/kcp-go"
)

// KCP has no goodbye, so only silence shows that a client has left.
const idle = 30 * time.Second

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: echo PORT")
	}
	listener, err := kcp.ListenWithOptions("127.0.0.1:"+os.Args[1], nil, 0, 0)
	if err != nil {
		log.Fatal(err)
	}
	// All clients share one socket. The system may give less than this.
	listener.SetReadBuffer(4 << 20)
	for {
		session, err := listener.AcceptKCP()
		if err != nil {
			log.Fatal(err)
		}
		go echo(session)
	}
}

func echo(session *kcp.UDPSession) {
	defer session.Close()
	session.SetNoDelay(1, 10, 2, 1)
	session.SetWindowSize(128, 128)
	buffer := make([]byte, 16384)
	for {
		session.SetDeadline(time.Now().Add(idle))
		size, err := session.Read(buffer)
		if err != nil {
			return
		}
		// A write that is longer than the MTU leaves as several KCP messages.
		if _, err := session.Write(buffer[:size]); err != nil {
			return
		}
	}
}
