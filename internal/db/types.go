package db

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

func registerTypes(_ context.Context, conn *pgx.Conn) error {
	register := func(name string, oid, arrayOID uint32, codec pgtype.Codec) {
		element := &pgtype.Type{Name: name, OID: oid, Codec: codec}
		conn.TypeMap().RegisterType(element)
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "_" + name, OID: arrayOID, Codec: &pgtype.ArrayCodec{ElementType: element}})
	}
	// The library that reads requests leaves raw values byte for byte as they are.
	register("json", pgtype.JSONOID, pgtype.JSONArrayOID, &pgtype.JSONCodec{
		Marshal:   func(v any) ([]byte, error) { return json.Marshal(v) },
		Unmarshal: func(data []byte, v any) error { return json.Unmarshal(data, v) },
	})
	register("uuid", pgtype.UUIDOID, pgtype.UUIDArrayOID, uuidCodec{})
	return nil
}

// uuidCodec writes a UUID as its bytes. pgx would go through text, and only after a failed try.
type uuidCodec struct{ pgtype.UUIDCodec }

func (c uuidCodec) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	switch value.(type) {
	case uuid.UUID, *uuid.UUID:
		if format == pgtype.BinaryFormatCode {
			return c
		}
	}
	return c.UUIDCodec.PlanEncode(types, oid, format, value)
}

func (uuidCodec) Encode(value any, to []byte) ([]byte, error) {
	if pointer, ok := value.(*uuid.UUID); ok {
		return append(to, pointer[:]...), nil
	}
	id := value.(uuid.UUID)
	return append(to, id[:]...), nil
}
