package api

import (
	"context"

	"anlyond/internal/api/wire"
	"anlyond/internal/vault"
)

var deleted = wire.Deleted{Success: true, Data: wire.Deletion{Deleted: true}}

func (a *API) PutSecret(ctx context.Context, r wire.PutSecretRequestObject) (wire.PutSecretResponseObject, error) {
	secret, err := a.Vault.Put(ctx, CallerOf(ctx), r.Name, vault.Put{
		Value: r.Body.Value, Description: r.Body.Description, AllowedHosts: r.Body.AllowedHosts, AllowedPlacements: r.Body.AllowedPlacements,
	})
	if err != nil {
		return nil, err
	}
	return wire.PutSecret200JSONResponse{Success: true, Data: wireSecret(secret)}, nil
}

func (a *API) ListSecrets(ctx context.Context, _ wire.ListSecretsRequestObject) (wire.ListSecretsResponseObject, error) {
	all, err := a.Vault.List(ctx, CallerOf(ctx))
	return wire.ListSecrets200JSONResponse{Success: true, Data: present(all, wireSecret)}, err
}

func (a *API) GetSecret(ctx context.Context, r wire.GetSecretRequestObject) (wire.GetSecretResponseObject, error) {
	secret, err := a.Vault.Get(ctx, CallerOf(ctx), r.Name)
	if err != nil {
		return nil, err
	}
	return wire.GetSecret200JSONResponse{Success: true, Data: wireSecret(secret)}, nil
}

func (a *API) DeleteSecret(ctx context.Context, r wire.DeleteSecretRequestObject) (wire.DeleteSecretResponseObject, error) {
	return wire.DeleteSecret200JSONResponse(deleted), a.Vault.Delete(ctx, CallerOf(ctx), r.Name)
}

func wireSecret(s *vault.Secret) wire.Secret {
	return wire.Secret{
		ID:                s.ID,
		Name:              s.Name,
		Description:       s.Description,
		AllowedHosts:      s.AllowedHosts,
		AllowedPlacements: s.AllowedPlacements,
		Kind:              "static",
		LastUsedAt:        s.LastUsedAt,
		CreatedAt:         s.CreatedAt,
		UpdatedAt:         s.UpdatedAt,
	}
}
