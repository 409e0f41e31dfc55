package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api/console"
	"github.com/kudos-kv/kudos/pkg/service"
)

// Config sets up the API.
type Config struct {
	Service *service.Service
	Keys    *access.Keys // nil serves anybody on this machine
	Version string
	// ApplierOnly leaves out all but the routes that tell how this node is doing.
	ApplierOnly bool
}

type handler struct {
	Config
	engine           *gin.Engine
	console, metrics http.Handler
	bodyBytes        atomic.Int64 // held by all requests
}

// A call is one request on its way through a route.
type call struct {
	*gin.Context
	api     *handler
	service *service.Service
	key     *access.Key // nil without --keys
	query   query
	held    int64  // of handler.bodyBytes
	out     []byte // room to build the reply in
}

var calls = sync.Pool{New: func() any { return new(call) }}

// New returns the handler of all routes.
func New(config Config) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	h := &handler{
		Config: config, engine: gin.New(), console: console.Handler(),
		metrics: promhttp.HandlerFor(config.Service.Metrics.Registry, promhttp.HandlerOpts{}),
	}
	e := h.engine
	// Gin's own unescaping would turn + into a space, so parameters reach us as they were sent.
	e.UseRawPath, e.UnescapePathValues = true, false
	e.RedirectTrailingSlash, e.RedirectFixedPath, e.ForwardedByClientIP = false, false, false
	e.HandleMethodNotAllowed = true
	unrouted := Route{Operation: "other", traits: everyRole | anyQuery}
	unrouted.handle = (*call).noRoute
	e.NoRoute(h.serve(unrouted))
	unrouted.handle = (*call).noMethod
	e.NoMethod(h.serve(unrouted))
	for _, route := range Routes() {
		e.Handle(route.Method, route.Path, h.serve(route))
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// net/url leaves RawPath empty where it follows from Path, and Gin then routes on Path. That
	// is as good, unless Path holds a percent sign, which would be unescaped twice.
	if r.URL.RawPath == "" && strings.Contains(r.URL.Path, "%") {
		r.URL.RawPath = r.URL.EscapedPath()
	}
	h.engine.ServeHTTP(w, r)
}

func (h *handler) serve(route Route) gin.HandlerFunc {
	var timers [6]func() prometheus.Observer // by status class; a series appears when it is first used
	for class := range timers {
		timers[class] = sync.OnceValue(func() prometheus.Observer {
			return h.Service.Metrics.Requests.WithLabelValues(route.Operation, fmt.Sprint(class, "xx"))
		})
	}
	return func(context *gin.Context) {
		start := time.Now()
		c := calls.Get().(*call)
		c.Context, c.api, c.service = context, h, h.Service
		defer c.release()
		if err := c.run(&route); err != nil {
			c.fail(err)
		}
		status := c.Writer.Status()
		timers[min(status/100, len(timers)-1)]().Observe(time.Since(start).Seconds())
		if route.recorded() {
			slog.Info("admin action", "operation", route.Operation, "key", c.keyName(), "path", c.loggedPath(&route), "status", status)
		}
	}
}

func (c *call) run(route *Route) (err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			slog.Error("a request panicked", "operation", route.Operation, "cause", cause, "stack", string(debug.Stack()))
			err = problemf(http.StatusInternalServerError, "internal", "this is a fault in Kudos; the server's log has the details")
		}
	}()
	if err := c.admit(route); err != nil {
		return err
	}
	if c.api.ApplierOnly && route.traits&everyRole == 0 {
		return problemf(http.StatusNotFound, "not_found", "this node runs with --role applier; call an API node")
	}
	if route.traits&anyQuery == 0 {
		if err := c.query.parse(c.Request.URL.RawQuery, route.params); err != nil {
			return err
		}
	}
	return route.handle(c)
}

func (c *call) release() {
	const keptBytes, keptParams = 64 << 10, 256
	if c.held != 0 {
		c.api.bodyBytes.Add(-c.held)
	}
	if cap(c.out) <= keptBytes && cap(c.query) <= keptParams {
		clear(c.query)
		*c = call{out: c.out[:0], query: c.query[:0]}
		calls.Put(c)
	}
}

func (c *call) noRoute() error {
	return problemf(http.StatusNotFound, "not_found", "no route has this path; ids must be percent-encoded, and /openapi.json lists the routes")
}

func (c *call) noMethod() error {
	return problemf(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes %s", c.Writer.Header().Get("Allow"))
}
