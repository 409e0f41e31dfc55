package rig

import (
	"fmt"
	"os"
	"strings"
)

// Memory returns a process's resident bytes, now and at their peak. Outside Linux both are 0.
func Memory(pid int) (resident, peak uint64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %d", &resident)
		_, _ = fmt.Sscanf(line, "VmHWM: %d", &peak)
	}
	return resident << 10, peak << 10
}

// ResetPeak makes a process's peak start again from its present size.
func ResetPeak(pid int) { _ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0) }
