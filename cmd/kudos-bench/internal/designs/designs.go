// Package designs serves the like services that a team would build without Kudos, behind Kudos's
// own routes, so that one load drives them all. Each is as fast as we could make it while it still
// puts a like on disk before it answers.
package designs

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"
)

// The designs.
const (
	Gin    = "gin"    // does nothing: the ceiling of any Gin service
	Check  = "check"  // looks for the like, then inserts it and counts it
	Lock   = "lock"   // the same under a lock on the pair
	Unique = "unique" // a unique key and a counter in one transaction
	Redis  = "redis"  // one script for a like, one pipeline for a page
)

type summary struct {
	Item  string `json:"item"`
	Count int64  `json:"count"`
	Liked bool   `json:"liked"`
}

type design interface {
	like(ctx context.Context, item, user string) error
	// fill gives the summaries their counts and the viewer's state.
	fill(ctx context.Context, page []summary, viewer string) error
}

type nothing struct{}

func (nothing) like(context.Context, string, string) error    { return nil }
func (nothing) fill(context.Context, []summary, string) error { return nil }

// Handler returns a design. Backend is the address of Redis, or the DSN of MariaDB.
func Handler(ctx context.Context, name, backend string) (http.Handler, error) {
	switch name {
	case Gin:
		return routes(nothing{}), nil
	case Redis:
		return routes(newScript(backend)), nil
	case Check, Lock, Unique:
		d, err := openTables(ctx, name, backend)
		return routes(d), err
	}
	return nil, fmt.Errorf("there is no design %q", name)
}

// routes passes no request's context on: watching one costs the drivers time.
func routes(d design) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	r, ctx := gin.New(), context.Background()
	reply := func(c *gin.Context, status int, body any, err error) {
		if err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
			return
		}
		c.JSON(status, body)
	}
	r.GET("/readyz", func(c *gin.Context) { c.Status(http.StatusOK) })
	r.GET("/v1/admin/status", func(c *gin.Context) { c.JSON(http.StatusOK, gin.H{"backlog": 0}) }) // nothing is buffered
	r.PUT("/v1/spaces/:space/items/:item/likes/:user", func(c *gin.Context) {
		err := d.like(ctx, c.Param("item"), c.Param("user"))
		reply(c, http.StatusAccepted, summary{Item: c.Param("item"), Liked: true}, err)
	})
	r.GET("/v1/spaces/:space/items/:item", func(c *gin.Context) {
		page := []summary{{Item: c.Param("item")}}
		err := d.fill(ctx, page, c.Query("viewer"))
		reply(c, http.StatusOK, &page[0], err)
	})
	r.GET("/v1/spaces/:space/items", func(c *gin.Context) {
		ids := c.QueryArray("id")
		page := make([]summary, len(ids))
		for i, id := range ids {
			page[i].Item = id
		}
		err := d.fill(ctx, page, c.Query("viewer"))
		reply(c, http.StatusOK, gin.H{"items": page}, err)
	})
	return r
}
