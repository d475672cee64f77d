package actions

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anlyond/internal/db"
)

// A Catalogue holds an environment's actions, each under its name and its id. It never changes.
type Catalogue map[string]*Action

var selectConfigs = db.ByKeys("action_versions", "id AS version_id, config", "id")

// Load runs what tx has queued, and reads the environment's actions with it. A
// version never changes, so those of an earlier catalogue are not read or compiled again.
func (s Service) Load(ctx context.Context, tx *db.Tx, environment uuid.UUID, earlier Catalogue) (Catalogue, error) {
	all, err := db.All[Action](ctx, tx, `SELECT `+ofActions, environment)
	if err != nil {
		return nil, err
	}
	catalogue, unread := Catalogue{}, map[string]*Version{}
	for i := range all {
		action := &all[i]
		catalogue[action.ID], catalogue[action.Name] = action, action
		if known := earlier[action.ID]; known != nil && known.VersionID == action.VersionID {
			action.Version = known.Version
		} else {
			unread[action.VersionID] = &action.Version
		}
	}
	if len(unread) == 0 {
		return catalogue, nil
	}
	db.QueueRead(tx, func(read *Version) {
		version := unread[read.VersionID]
		version.Config = read.Config
		s.bind(version)
	}, selectConfigs, environment, slices.Collect(maps.Keys(unread)))
	return catalogue, tx.Flush(ctx)
}
