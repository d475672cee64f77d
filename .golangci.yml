version: "2"

run:
  build-tags: [sabotage, cluster, deploy]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The handlers are described in api/openapi.yaml.
      - {path: ^internal/api/, linters: [revive], text: 'exported method API\.'}
      # Postgres is a name.
      - {linters: [staticcheck], text: ST1005, source: '"Postgres '}
  settings:
    forbidigo:
      forbid:
        - {pattern: '\.Skip(f|Now)?$', msg: a test that cannot run must fail}
    misspell:
      ignore-rules: [cancelled]

    # Imports point down only. Each floor lists all that it may import of ours; docs/development.md has the map.
    depguard:
      rules:
        ground:
          list-mode: lax
          files:
            - '**/internal/{problem,release,text,money,ids,strictjson,strictyaml,batch,room,db,tally,localpg,journal,environments,auth,idempotency,egress,tracing,erasure,replicas,jobs}/**'
          allow: [anlyond/internal/problem, anlyond/internal/text, anlyond/internal/ids, anlyond/internal/batch, anlyond/internal/db,
                  anlyond/internal/auth, anlyond/internal/tally, anlyond/internal/journal, anlyond/internal/environments, anlyond/internal/idempotency,
                  anlyond/internal/tracing, anlyond/internal/release]
          deny:
            - {pkg: anlyond, desc: the ground imports only the ground}
        providers:
          list-mode: lax
          files: ['**/internal/{adapters,openapi}/**', '!$test']
          allow: [anlyond/internal/adapters$, anlyond/internal/egress, anlyond/internal/problem, anlyond/internal/text, anlyond/internal/strictjson, anlyond/internal/strictyaml, anlyond/internal/money]
          deny:
            - {pkg: anlyond, desc: an adapter knows nothing of storage or the lifecycle}
            - {pkg: github.com/jackc, desc: an adapter never touches the database}
        nouns:
          files: ['**/internal/{actions,approvals,events,limits,pace,policies,previews,receipts,vault,webhooks}/**']
          deny:
            - {pkg: anlyond/internal/invocations, desc: the lifecycle calls the nouns and not the reverse}
            - {pkg: anlyond/internal/configuration, desc: imports point down}
        below-the-doors:
          files: ['**/internal/{actions,approvals,events,limits,pace,policies,previews,receipts,vault,webhooks,invocations,configuration}/**']
          deny:
            - {pkg: anlyond/internal/api, desc: only doors know the wire}
            - {pkg: anlyond/internal/console, desc: imports point down}
            - {pkg: anlyond/internal/mcp, desc: imports point down}
            - {pkg: anlyond/internal/server, desc: imports point down}
            - {pkg: anlyond/internal/cli, desc: imports point down}
            - {pkg: anlyond/internal/adapters/, desc: only the wiring names a provider}
            - {pkg: anlyond/internal/providers, desc: only the wiring names a provider}
            - {pkg: net/http$, desc: only egress calls out}
        doors:
          files: ['**/internal/{api,console,mcp,reference}/**']
          deny:
            - {pkg: anlyond/internal/server, desc: imports point down}
            - {pkg: anlyond/internal/cli, desc: imports point down}
            - {pkg: anlyond/internal/egress, desc: a door calls no provider}

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
