package stack

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

const (
	loopback = "127.0.0.1"

	// Below the ports that the kernel gives to outgoing connections, one of which could otherwise
	// take a server's port between Kill and Restart.
	firstPort, lastPort = 10000, 32000
	maxPortTries        = 1000
)

// reserved keeps the sockets of FreePort from the garbage collector, which would close them.
var reserved sync.Map

// FreePort returns a free TCP port on loopback. No other caller, in any process, gets the same one
// while this process lives: it holds the UDP port of that number as a lock.
func FreePort() (int, error) {
	for range maxPortTries {
		port := firstPort + rand.IntN(lastPort-firstPort)
		lock, err := net.ListenPacket("udp", address(port))
		if err != nil {
			continue
		}
		listener, err := net.Listen("tcp", address(port))
		if err != nil {
			_ = lock.Close()
			continue
		}
		reserved.Store(port, lock)
		return port, listener.Close()
	}
	return 0, errors.New("no free port on " + loopback)
}

func freePorts(n int) (ports []int, err error) {
	ports = make([]int, n)
	for i := range ports {
		if ports[i], err = FreePort(); err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
