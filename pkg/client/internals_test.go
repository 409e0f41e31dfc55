package client

// Lanes is how many shared requests a client keeps in flight.
const Lanes = lanes

// Waiting returns how many writes are queued for a lane.
func (c *Client) Waiting() int {
	c.writes.mu.Lock()
	defer c.writes.mu.Unlock()
	return len(c.writes.waiting)
}
