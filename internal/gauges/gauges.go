// Package gauges tells Prometheus what is waiting in each environment. It reads
// the database at each scrape, so every replica reports the same values.
package gauges

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"anlyond/internal/environments"
)

const (
	// Prometheus gives up on a scrape after 10 s, and would then lose the replica's other metrics too.
	timeout = 4 * time.Second
	// With two, a read that hangs does not keep the others from their turn, and requests keep most of the pool.
	readsAtOnce = 2
)

var readSuccess = prometheus.NewDesc("anlyond_database_read_success",
	"Whether this scrape's read of the database worked. If not, the gauges that it feeds are left out.", []string{"read"}, nil)

// A Collector is the gauges.
type Collector struct {
	Pool *pgxpool.Pool
	Log  zerolog.Logger

	scrapes singleflight.Group
}

// Describe sends nothing, since describing by collecting would read the database at start.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// Collect reads the database, once for all the scrapes that overlap.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	metrics, _, _ := c.scrapes.Do("", func() (any, error) { return c.scrape(), nil })
	for _, metric := range metrics.([]prometheus.Metric) {
		out <- metric
	}
}

func (c *Collector) scrape() []prometheus.Metric {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	statuses, unlisted := environments.Statuses(ctx, c.Pool)
	s := &scrape{pool: c.Pool, environments: map[uuid.UUID]environments.Status{}}
	for _, status := range statuses {
		s.environments[status.ID] = status
	}
	s.ids = slices.Collect(maps.Keys(s.environments))

	var reading errgroup.Group
	reading.SetLimit(readsAtOnce)
	for _, read := range reads {
		reading.Go(func() error {
			err := unlisted
			if err == nil {
				err = read.run(ctx, s)
			}
			if err != nil {
				c.Log.Warn().Err(err).Str("read", read.name).Msg("could not read the database for metrics")
			}
			s.add(prometheus.MustNewConstMetric(readSuccess, prometheus.GaugeValue, oneIf(err == nil), read.name))
			return nil
		})
	}
	_ = reading.Wait() // each has reported its own error
	return s.metrics
}

// A scrape is one reading of the database.
type scrape struct {
	pool         *pgxpool.Pool
	environments map[uuid.UUID]environments.Status
	ids          []uuid.UUID

	mu      sync.Mutex
	metrics []prometheus.Metric
}

func (s *scrape) add(metric prometheus.Metric) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.metrics = append(s.metrics, metric)
}

// gauge describes one that each environment has.
func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"workspace", "environment"}, labels...), nil)
}

// set leaves an environment that is newer than the scrape to the next.
func (s *scrape) set(gauge *prometheus.Desc, environment uuid.UUID, value float64, labels ...string) {
	if status, ok := s.environments[environment]; ok {
		s.add(prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, append([]string{status.Workspace, status.Slug}, labels...)...))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
