package server

import (
	"context"
	"errors"

	"anlyond/internal/vault"
)

// Enlist tells the database which root keys this replica holds, and fails if a rotation has got ahead of it. It must come before Run.
func (s *Server) Enlist(ctx context.Context) error {
	pool, secrets := s.config.DirectPool, s.API.Vault
	s.replica.HoldRootKeys(secrets.Fingerprints())
	if err := s.replica.Beat(ctx, pool); err != nil {
		return err
	}
	return secrets.CheckRootKey(ctx, pool)
}

// followRootKey takes up keys that were added to their file, and gives up if the database has moved on to one that is not there.
func (s *Server) followRootKey(ctx context.Context) error {
	secrets := s.API.Vault
	more, unread := s.config.RereadRootKey()
	if more != nil {
		secrets.Hold(more)
		s.replica.HoldRootKeys(secrets.Fingerprints())
	}
	err := secrets.CheckRootKey(ctx, s.config.DirectPool)
	if errors.Is(err, vault.ErrWrongRootKey) {
		s.config.GiveUp(err)
	}
	return errors.Join(unread, err)
}
