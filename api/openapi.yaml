openapi: 3.0.3
info:
  title: anlyond
  version: '2'
  description: |
    The API that the `anlyon` SDK speaks. A key belongs to one environment, which scopes every call.

    A body is one JSON object in UTF-8, of at most 1 MiB and 32 levels unless its route says more; an empty body counts as `{}`.
    A repeated key, an unknown field, the character U+0000, and null in a field that is not nullable
    are refused. Times are UTC, with milliseconds. Add `?pretty` to indent an answer.
servers:
  - url: /api/v2
security:
  - apiKey: []

paths:
  /auth/identity:
    get:
      operationId: getIdentity
      tags: [Environment]
      summary: Describe the calling key
      description: Any key may call this.
      responses:
        '200':
          description: The key.
          content: {application/json: {schema: {$ref: '#/components/schemas/IdentityAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /environment:
    get:
      operationId: getEnvironment
      tags: [Environment]
      summary: Describe the key's environment
      description: Any key may call this.
      responses:
        '200':
          description: The environment.
          content: {application/json: {schema: {$ref: '#/components/schemas/EnvironmentAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /environment/halt:
    post:
      operationId: halt
      tags: [Environment]
      summary: Stop all sends
      description: |
        New invocations get 409 `ENVIRONMENT_HALTED`. Approved and queued ones wait for the resume.
        Needs `environments:halt`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/HaltRequest'}}}
      responses:
        '200':
          description: The halted environment.
          content: {application/json: {schema: {$ref: '#/components/schemas/EnvironmentAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /environment/resume:
    post:
      operationId: resume
      tags: [Environment]
      summary: End a halt and release what it held
      description: Needs `environments:halt`.
      responses:
        '200':
          description: The running environment.
          content: {application/json: {schema: {$ref: '#/components/schemas/EnvironmentAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /configuration:
    get:
      operationId: exportConfiguration
      tags: [Configuration]
      summary: Get all secrets, actions, limits, policies and subscriptions
      description: |
        It has no secret's value, and applying it changes nothing.
        Needs `secrets:read`, `actions:read`, `impact-limits:read`, `policies:read`, `events:read` and `events:write`.
      responses:
        '200':
          description: The configuration at one moment.
          content: {application/json: {schema: {$ref: '#/components/schemas/ConfigurationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /configuration/apply:
    post:
      operationId: applyConfiguration
      tags: [Configuration]
      summary: Set secrets, actions, limits, policies and subscriptions together
      description: |
        It makes every change or none, and is safe to repeat. A problem's `details.field` is as in `actions[2].holdSeconds`.
        The body may have 32 MiB and 100 levels.
        Needs `secrets:write` and `secrets:read` for secrets, and likewise for `actions`, `impact-limits`, `policies` and `events`; actions also need `actions:govern` and `secrets:read`.
      parameters:
        - {name: dryRun, in: query, description: Find the changes and the mistakes and keep nothing., schema: {type: boolean}}
        - {name: prune, in: query, description: Delete what a section does not list., schema: {type: boolean}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/WantedConfiguration'}}}
      responses:
        '200':
          description: What changed, or would.
          content: {application/json: {schema: {$ref: '#/components/schemas/AppliedAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /secrets:
    get:
      operationId: listSecrets
      tags: [Secrets]
      summary: List secrets
      description: Needs `secrets:read`.
      responses:
        '200':
          description: The secrets by name, without their values.
          content: {application/json: {schema: {$ref: '#/components/schemas/SecretList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /secrets/{name}:
    put:
      operationId: putSecret
      tags: [Secrets]
      summary: Store a secret
      description: Needs `secrets:write`.
      parameters:
        - $ref: '#/components/parameters/Name'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/SecretPut'}}}
      responses:
        '200':
          description: The secret, without its value.
          content: {application/json: {schema: {$ref: '#/components/schemas/SecretAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: getSecret
      tags: [Secrets]
      summary: Describe a secret
      description: Needs `secrets:read`.
      parameters:
        - $ref: '#/components/parameters/Name'
      responses:
        '200':
          description: The secret, without its value.
          content: {application/json: {schema: {$ref: '#/components/schemas/SecretAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: deleteSecret
      tags: [Secrets]
      summary: Delete a secret
      description: Needs `secrets:write`.
      parameters:
        - $ref: '#/components/parameters/Name'
      responses:
        '200':
          description: It is gone.
          content: {application/json: {schema: {$ref: '#/components/schemas/Deleted'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions:
    post:
      operationId: createAction
      tags: [Actions]
      summary: Define an action
      description: |
        `name` is required, and either `adapter` or `urlTemplate`. To name a secret also needs `secrets:read`.
        Needs `actions:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ActionEdit'}}}
      responses:
        '201':
          description: The action.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/ActionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: listActions
      tags: [Actions]
      summary: List actions
      description: Needs `actions:read`.
      responses:
        '200':
          description: The actions, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/ActionList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/import:
    post:
      operationId: importActions
      tags: [Actions]
      summary: Declare an action for each operation of an OpenAPI document
      description: |
        The body may have 32 MiB and 100 levels. To give `auth` also needs `secrets:read`.
        Needs `actions:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ImportRequest'}}}
      responses:
        '200':
          description: What an import would do.
          content: {application/json: {schema: {$ref: '#/components/schemas/ImportAnswer'}}}
        '201':
          description: What it did.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/ImportAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/{ref}:
    get:
      operationId: getAction
      tags: [Actions]
      summary: Get an action
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/Ref'
      responses:
        '200':
          description: The action.
          content: {application/json: {schema: {$ref: '#/components/schemas/ActionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    patch:
      operationId: updateAction
      tags: [Actions]
      summary: Edit an action
      description: |
        A change to anything but `description` and `enabled` also needs `actions:govern`.
        Needs `actions:write`.
      parameters:
        - $ref: '#/components/parameters/Ref'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ActionEdit'}}}
      responses:
        '200':
          description: The action.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/ActionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: deleteAction
      tags: [Actions]
      summary: Delete an action
      description: |
        If it requires approval, this also needs `actions:govern`.
        Needs `actions:write`.
      parameters:
        - $ref: '#/components/parameters/Ref'
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200':
          description: Its name is free, and its history stays.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Deleted'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/{ref}/versions:
    get:
      operationId: listActionVersions
      tags: [Actions]
      summary: List an action's versions
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/Ref'
      responses:
        '200':
          description: The versions, oldest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/ActionVersionList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/{ref}/invoke:
    post:
      operationId: invoke
      tags: [Invocations]
      summary: Ask for an action to be done
      description: |
        Waits up to 20 s for the grade, and then answers with the status `running`.
        A repeat answers at once with the first invocation as it is now.
        Needs `actions:invoke`.
      parameters:
        - $ref: '#/components/parameters/Ref'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/InvokeRequest'}}}
      responses:
        '200':
          description: The receipt. A denial, a refusal and a provider's error are receipts too.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationAnswer'}}}
        '202':
          description: It waits for approval.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/{ref}/previews:
    post:
      operationId: createPreview
      tags: [Previews]
      summary: Show what a request would do
      description: |
        It calls no provider and reserves nothing.
        Needs `actions:invoke`.
      parameters:
        - $ref: '#/components/parameters/Ref'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PreviewRequest'}}}
      responses:
        '201':
          description: The preview.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/PreviewAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/previews/{id}:
    get:
      operationId: getPreview
      tags: [Previews]
      summary: Get a preview
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The preview.
          content: {application/json: {schema: {$ref: '#/components/schemas/PreviewAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/previews/{id}/refresh:
    post:
      operationId: refreshPreview
      tags: [Previews]
      summary: Preview the same request again
      description: Needs `actions:invoke`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PreviewRefresh'}}}
      responses:
        '201':
          description: A new preview.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/PreviewAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/{ref}/invocations:
    get:
      operationId: listActionInvocations
      tags: [Invocations]
      summary: List an action's invocations
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/Ref'
        - {name: status, in: query, schema: {$ref: '#/components/schemas/InvocationStatus'}}
        - $ref: '#/components/parameters/PageSize'
        - $ref: '#/components/parameters/Offset'
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/invocations:
    get:
      operationId: listInvocations
      tags: [Invocations]
      summary: List invocations
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/ActionFilter'
        - {name: status, in: query, schema: {$ref: '#/components/schemas/InvocationStatus'}}
        - $ref: '#/components/parameters/PageSize'
        - $ref: '#/components/parameters/Offset'
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/invocations/{id}:
    get:
      operationId: getInvocation
      tags: [Invocations]
      summary: Get an invocation, or wait for its grade
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/WaitSeconds'
      responses:
        '200':
          description: The invocation, still pending if the wait ran out.
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/invocations/{id}/cancel:
    post:
      operationId: cancelInvocation
      tags: [Invocations]
      summary: Cancel an invocation that is not yet being sent
      description: |
        It ends `refused`. Once it is being sent, the answer is 409. Another key's takes `actions:resolve`
        or, once it is approved, `approvals:decide`.
        Needs `actions:invoke` or `actions:resolve` or `approvals:decide`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NoFields'}}}
      responses:
        '200':
          description: The invocation.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/invocations/{id}/resolve:
    post:
      operationId: resolveInvocation
      tags: [Recovery]
      summary: Settle an unknown invocation by hand
      description: |
        The same as resolving its effect.
        Needs `actions:resolve`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/InvocationResolve'}}}
      responses:
        '200':
          description: The invocation.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/InvocationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects:
    get:
      operationId: listEffects
      tags: [Invocations]
      summary: List effects
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/ActionFilter'
        - {name: stage, in: query, schema: {$ref: '#/components/schemas/Stage'}}
        - {name: outcome, in: query, schema: {$ref: '#/components/schemas/Outcome'}}
        - {name: grade, in: query, schema: {$ref: '#/components/schemas/Grade'}}
        - {name: unresolved, in: query, description: Keep only those in doubt., schema: {type: boolean}}
        - $ref: '#/components/parameters/PageSize'
        - $ref: '#/components/parameters/Offset'
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects/{id}:
    get:
      operationId: getEffect
      tags: [Invocations]
      summary: Get an effect with its evidence
      description: Needs `actions:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The effect.
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects/{id}/reconcile:
    post:
      operationId: reconcileEffect
      tags: [Recovery]
      summary: Look an effect up at its provider now
      description: |
        It never sends, and waits up to 20 s for the finding. It is 409 unless the effect is unknown, acknowledged or resolved by hand.
        Needs `actions:invoke` or `actions:resolve`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NoFields'}}}
      responses:
        '200':
          description: The effect.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects/{id}/notes:
    post:
      operationId: addEffectNote
      tags: [Recovery]
      summary: Add a note to an effect's evidence
      description: Needs `actions:resolve`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}
      responses:
        '201':
          description: The effect.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects/{id}/resolve:
    post:
      operationId: resolveEffect
      tags: [Recovery]
      summary: Settle an unknown effect by hand
      description: |
        The provider's evidence overrides it later. The key that asked gets 403.
        Needs `actions:resolve`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/EffectResolve'}}}
      responses:
        '200':
          description: The effect.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /actions/effects/{id}/replay:
    post:
      operationId: replayEffect
      tags: [Recovery]
      summary: Write an unknown effect again under the same provider key
      description: |
        This sends if the first write never arrived. A refusal is 409 `REPLAY_REFUSED`, with `details.reason`. The key that asked gets 403.
        Needs `actions:resolve`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NoFields'}}}
      responses:
        '200':
          description: The effect.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/EffectAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approvals:
    post:
      operationId: requestApproval
      tags: [Approvals]
      summary: Ask for a free-standing approval
      description: |
        The asker acts on the answer itself. With `"editable": true` and an object `input` in the payload, an approver may replace that input.
        Needs `approvals:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Question'}}}
      responses:
        '201':
          description: The approval, which a policy may have decided already.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/ApprovalAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: listApprovals
      tags: [Approvals]
      summary: List approvals
      description: Needs `approvals:read`.
      parameters:
        - {name: status, in: query, schema: {$ref: '#/components/schemas/ApprovalStatus'}}
        - {name: decisionOrigin, in: query, schema: {$ref: '#/components/schemas/OriginFilter'}}
        - $ref: '#/components/parameters/PageSize'
        - $ref: '#/components/parameters/Offset'
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/ApprovalPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approvals/{id}:
    get:
      operationId: getApproval
      tags: [Approvals]
      summary: Get an approval, or wait for its decision
      description: Needs `approvals:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/WaitSeconds'
      responses:
        '200':
          description: The approval, still pending if the wait ran out.
          content: {application/json: {schema: {$ref: '#/components/schemas/ApprovalAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approvals/{id}/approve:
    post:
      operationId: approve
      tags: [Approvals]
      summary: Approve a request, or an edit of it
      description: |
        The vote that meets the quorum sends it, and waits up to 20 s for the grade. The key that asked, and any key of the same owner, gets 403.
        Needs `approvals:decide`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Ballot'}}}
      responses:
        '200':
          description: The decision and the receipt.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/DecisionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approvals/{id}/deny:
    post:
      operationId: deny
      tags: [Approvals]
      summary: Deny a request
      description: |
        The note reaches the model in the invocation's `guidance`.
        Needs `approvals:decide`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Ballot'}}}
      responses:
        '200':
          description: The decision and the receipt.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/DecisionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approval-policies:
    post:
      operationId: createPolicy
      tags: [Policies]
      summary: Create a policy
      description: It needs a `name` and a `matchKind`. Needs `policies:write`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PolicyEdit'}}}
      responses:
        '201':
          description: The policy.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: listPolicies
      tags: [Policies]
      summary: List policies
      description: Needs `policies:read`.
      parameters:
        - {name: actionName, in: query, description: Keeps those that could apply to this action., schema: {type: string}}
      responses:
        '200':
          description: The policies, in the order in which they are tried.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approval-policies/evaluate:
    post:
      operationId: evaluatePolicies
      tags: [Policies]
      summary: Try a request against the policies
      description: It changes nothing. Needs `policies:read`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Trial'}}}
      responses:
        '200':
          description: What the policies would say.
          content: {application/json: {schema: {$ref: '#/components/schemas/EvaluationAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approval-policies/{id}:
    get:
      operationId: getPolicy
      tags: [Policies]
      summary: Get a policy
      description: Needs `policies:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The policy.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    patch:
      operationId: updatePolicy
      tags: [Policies]
      summary: Change a policy
      description: A field that is left out stays, and null clears a matcher. Needs `policies:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PolicyEdit'}}}
      responses:
        '200':
          description: The policy, in its next version.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: deletePolicy
      tags: [Policies]
      summary: Delete a policy
      description: Needs `policies:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: Its versions stay.
          content: {application/json: {schema: {$ref: '#/components/schemas/Deleted'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approval-policies/{id}/versions:
    get:
      operationId: listPolicyVersions
      tags: [Policies]
      summary: List a policy's versions
      description: Needs `policies:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 50}}
        - {name: before, in: query, schema: {type: integer, format: int64, minimum: 1}}
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyVersionPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /approval-policies/{id}/versions/{version}:
    get:
      operationId: getPolicyVersion
      tags: [Policies]
      summary: Get one version of a policy
      description: Needs `policies:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - {name: version, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The version, also of a deleted policy.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyVersionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /impact-limits:
    post:
      operationId: createLimit
      tags: [Limits]
      summary: Create a limit
      description: Needs `impact-limits:write`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/LimitCreate'}}}
      responses:
        '201':
          description: The limit.
          content: {application/json: {schema: {$ref: '#/components/schemas/LimitAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: listLimits
      tags: [Limits]
      summary: List limits
      description: Needs `impact-limits:read`.
      parameters:
        - {name: includeArchived, in: query, schema: {type: boolean}}
      responses:
        '200':
          description: The limits, oldest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/LimitList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /impact-limits/{id}:
    get:
      operationId: getLimit
      tags: [Limits]
      summary: Get a limit and its use
      description: Needs `impact-limits:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - {name: subject, in: query, description: Whose use of a limit with `per` to show., schema: {type: string}}
      responses:
        '200':
          description: The limit.
          content: {application/json: {schema: {$ref: '#/components/schemas/LimitAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    patch:
      operationId: updateLimit
      tags: [Limits]
      summary: Rename a limit or change its amount
      description: Needs `impact-limits:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/LimitUpdate'}}}
      responses:
        '200':
          description: The limit.
          content: {application/json: {schema: {$ref: '#/components/schemas/LimitAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: archiveLimit
      tags: [Limits]
      summary: Archive a limit
      description: Needs `impact-limits:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The archived limit.
          content: {application/json: {schema: {$ref: '#/components/schemas/LimitAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events:
    get:
      operationId: listEvents
      tags: [Events]
      summary: List events
      description: Needs `events:read`.
      parameters:
        - {name: topic, in: query, schema: {type: string, example: anlyon}}
        - {name: type, in: query, schema: {type: string, example: action.failed}}
        - $ref: '#/components/parameters/PageSize'
        - $ref: '#/components/parameters/Offset'
      responses:
        '200':
          description: One page, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/EventPage'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/{id}:
    get:
      operationId: getEvent
      tags: [Events]
      summary: Get an event with its deliveries
      description: Needs `events:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The event.
          content: {application/json: {schema: {$ref: '#/components/schemas/EventAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /stream:
    get:
      operationId: streamEvents
      tags: [Events]
      summary: Follow events as they happen
      description: |
        Server-sent events, in order. A frame's data is `{id, v, type, environmentId, data, ts}`.
        The frames `ready`, `heartbeat` and `revoked` are about the stream itself.
        Needs `events:read`.
      parameters:
        - {name: Last-Event-ID, in: header, description: Begin after this event., schema: {type: string}}
        - {name: cursor, in: query, description: 'The same, if the header is absent.', schema: {type: string}}
      responses:
        '200':
          description: The stream.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/topics:
    get:
      operationId: listTopics
      tags: [Events]
      summary: List topics
      description: Needs `events:read`.
      responses:
        '200':
          description: The only topic, `anlyon`.
          content: {application/json: {schema: {$ref: '#/components/schemas/TopicList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/topics/{topic}:
    get:
      operationId: getTopic
      tags: [Events]
      summary: Get a topic
      description: Needs `events:read`.
      parameters:
        - $ref: '#/components/parameters/TopicRef'
      responses:
        '200':
          description: The topic.
          content: {application/json: {schema: {$ref: '#/components/schemas/TopicAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/topics/{topic}/subscriptions:
    post:
      operationId: createSubscription
      tags: [Webhooks]
      summary: Subscribe an endpoint
      description: |
        `url` is required. A header that names a secret also needs `secrets:read`.
        Needs `events:write`.
      parameters:
        - $ref: '#/components/parameters/TopicRef'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/SubscriptionEdit'}}}
      responses:
        '201':
          description: The subscription, with its signing secret.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/SubscriptionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    get:
      operationId: listSubscriptions
      tags: [Webhooks]
      summary: List subscriptions
      description: Needs `events:read`.
      parameters:
        - $ref: '#/components/parameters/TopicRef'
      responses:
        '200':
          description: The subscriptions, newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/SubscriptionList'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/subscriptions/{id}:
    patch:
      operationId: updateSubscription
      tags: [Webhooks]
      summary: Edit a subscription
      description: Needs `events:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/SubscriptionEdit'}}}
      responses:
        '200':
          description: The subscription.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/SubscriptionAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: deleteSubscription
      tags: [Webhooks]
      summary: Delete a subscription
      description: Needs `events:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200':
          description: It is gone, with its waiting messages and dead letters.
          headers: {X-Idempotent-Replay: {$ref: '#/components/headers/Replay'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Deleted'}}}
        default: {$ref: '#/components/responses/Failed'}

  /events/subscriptions/{id}/rotate-secret:
    post:
      operationId: rotateSubscriptionSecret
      tags: [Webhooks]
      summary: Replace a signing secret
      description: Needs `events:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The new secret, which signs every try from now on.
          content: {application/json: {schema: {$ref: '#/components/schemas/SigningSecretAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /dlq:
    get:
      operationId: listDeadLetters
      tags: [Webhooks]
      summary: List dead letters
      description: Needs `dlq:read`.
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 10000000, default: 1}}
        - $ref: '#/components/parameters/PageSize'
      responses:
        '200':
          description: One page, the latest to fail first.
          content: {application/json: {schema: {$ref: '#/components/schemas/DeadLetterPage'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: clearDeadLetters
      tags: [Webhooks]
      summary: Dismiss the oldest 1,000 dead letters
      description: Needs `dlq:write`.
      responses:
        '200':
          description: How many.
          content: {application/json: {schema: {$ref: '#/components/schemas/HandledAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /dlq/stats:
    get:
      operationId: getDeadLetterStats
      tags: [Webhooks]
      summary: Count dead letters
      description: Needs `dlq:read`.
      responses:
        '200':
          description: The count.
          content: {application/json: {schema: {$ref: '#/components/schemas/DeadLetterStatsAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /dlq/retry-all:
    post:
      operationId: retryDeadLetters
      tags: [Webhooks]
      summary: Deliver the oldest 1,000 dead letters again
      description: Needs `dlq:write`.
      responses:
        '200':
          description: How many.
          content: {application/json: {schema: {$ref: '#/components/schemas/HandledAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /dlq/{id}:
    get:
      operationId: getDeadLetter
      tags: [Webhooks]
      summary: Get a dead letter
      description: Needs `dlq:read`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: The dead letter.
          content: {application/json: {schema: {$ref: '#/components/schemas/DeadLetterAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}
    delete:
      operationId: deleteDeadLetter
      tags: [Webhooks]
      summary: Dismiss a dead letter
      description: Needs `dlq:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: Its event stays.
          content: {application/json: {schema: {$ref: '#/components/schemas/HandledAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

  /dlq/{id}/retry:
    post:
      operationId: retryDeadLetter
      tags: [Webhooks]
      summary: Deliver a dead letter again
      description: Needs `dlq:write`.
      parameters:
        - $ref: '#/components/parameters/ID'
      responses:
        '200':
          description: It keeps its id, and has three more days.
          content: {application/json: {schema: {$ref: '#/components/schemas/HandledAnswer'}}}
        default: {$ref: '#/components/responses/Failed'}

components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer}

  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    Ref: {name: ref, in: path, required: true, description: An action's name or id., schema: {type: string}}
    Name: {name: name, in: path, required: true, schema: {type: string, pattern: '^[A-Z0-9_]{1,100}$'}}
    ActionFilter: {name: action, in: query, description: An action's name or id., schema: {type: string}}
    TopicRef: {name: topic, in: path, required: true, description: A topic's name or id., schema: {type: string, example: anlyon}}
    WaitSeconds: {name: waitSeconds, in: query, description: Clamped to 0 to 55., schema: {type: integer}}
    PageSize: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
    Offset: {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 1000000000, default: 0}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        Makes the request safe to repeat. With another path, body or API key it is 409 `idempotency_key_reuse`.
        Kept for good on invoke, where it is also the default operation key, and for 24 hours elsewhere.
      schema: {type: string, minLength: 1, maxLength: 255}

  headers:
    Replay:
      description: Present on a repeat; `current-state` on invoke and `true` elsewhere.
      schema: {type: string}

  responses:
    Failed:
      description: A problem. A 503 carries `Retry-After`.
      content: {application/json: {schema: {$ref: '#/components/schemas/Failure'}}}

  schemas:
    Failure:
      type: object
      required: [success, error, requestId]
      properties:
        success: {type: boolean}
        error: {$ref: '#/components/schemas/Problem'}
        requestId: {type: string}
    Problem:
      type: object
      required: [code, message, details, fix]
      properties:
        code: {type: string, example: VALIDATION_ERROR}
        message: {type: string, description: 'The cause, and then the fix.'}
        details: {type: object, description: '`field` names the input at fault.'}
        fix: {$ref: '#/components/schemas/Fix'}
    Fix:
      type: object
      required: [summary]
      properties:
        summary: {type: string}
    Document:
      description: A JSON object whose numbers keep their digits.
      type: object
      x-go-type: jsontext.Value
      x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
      x-go-type-skip-optional-pointer: true
    AnyValue:
      nullable: true
      x-go-type: jsontext.Value
      x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
      x-go-type-skip-optional-pointer: true
    OptionalDocument:
      type: object
      nullable: true
      x-go-type: jsontext.Value
      x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
      x-go-type-skip-optional-pointer: true
    Pagination:
      type: object
      required: [total, page, limit, totalPages, hasMore]
      properties:
        total: {type: integer}
        page: {type: integer}
        limit: {type: integer}
        totalPages: {type: integer}
        hasMore: {type: boolean}
    NoFields: {type: object, additionalProperties: false, x-go-type: 'struct{}'}
    Deletion:
      type: object
      required: [deleted]
      properties:
        deleted: {type: boolean}
    Actor:
      type: object
      required: [type, id, displayName]
      properties:
        type: {type: string, description: '`api_key`, `user`, `policy`, `command_line` or `system`.'}
        id: {type: string, nullable: true}
        displayName: {type: string, nullable: true, description: 'Given when a key that can decide gets or lists approvals.'}

    Identity:
      type: object
      required: [credentialType, apiKeyId, workspaceId, environmentId, scopes, expiresAt, role]
      properties:
        credentialType: {type: string, example: api_key}
        apiKeyId: {type: string, format: uuid}
        workspaceId: {type: string, format: uuid}
        environmentId: {type: string, format: uuid}
        scopes: {type: array, items: {type: string}}
        expiresAt: {type: string, format: date-time, nullable: true}
        role: {type: string, nullable: true, description: Null for a key.}
    Environment:
      type: object
      required: [id, name, slug, kind, isDefault, isProtected, halted, haltedAt, haltedReason, createdAt, updatedAt]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        slug: {type: string}
        kind: {type: string, enum: [development, staging, production]}
        isDefault: {type: boolean}
        isProtected: {type: boolean, description: Always false. No call needs `confirmProtected`.}
        halted: {type: boolean}
        haltedAt: {type: string, format: date-time, nullable: true}
        haltedReason: {type: string, nullable: true}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    HaltRequest:
      type: object
      additionalProperties: false
      properties:
        reason: {type: string, maxLength: 500}

    WantedConfiguration:
      description: A section that is left out is left alone. A field that an entry leaves out takes its default, but `enabled` stays as it is.
      type: object
      example: {limits: [{name: emails a day, dimension: emails, amount: 200, period: day}]}
      additionalProperties: false
      properties:
        environment: {type: string, description: 'If given, it must be the slug of the key''s environment.'}
        secrets:
          type: array
          items: {$ref: '#/components/schemas/SecretEntry'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        actions:
          type: array
          items: {$ref: '#/components/schemas/ActionEdit'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        limits:
          type: array
          items: {$ref: '#/components/schemas/LimitCreate'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        policies:
          type: array
          items: {$ref: '#/components/schemas/PolicyEdit'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        subscriptions:
          type: array
          items: {$ref: '#/components/schemas/SubscriptionEntry'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
    Configuration:
      type: object
      required: [environment, secrets, actions, limits, policies, subscriptions]
      properties:
        environment: {type: string}
        secrets:
          type: array
          items: {$ref: '#/components/schemas/SecretEntry'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        actions:
          type: array
          items: {$ref: '#/components/schemas/ActionEdit'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        limits:
          type: array
          items: {$ref: '#/components/schemas/LimitCreate'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        policies:
          type: array
          items: {$ref: '#/components/schemas/PolicyEdit'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
        subscriptions:
          type: array
          items: {$ref: '#/components/schemas/SubscriptionEntry'}
          x-go-type: '[]jsontext.Value'
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
          x-go-type-skip-optional-pointer: true
    SecretEntry:
      type: object
      additionalProperties: false
      required: [name, allowedHosts]
      properties:
        name: {type: string, pattern: '^[A-Z0-9_]{1,100}$'}
        value: {type: string, minLength: 1, maxLength: 8192, description: 'Needed for a new secret, and to change its hosts or placements.'}
        description: {type: string, maxLength: 500}
        allowedHosts:
          type: array
          items: {type: string, maxLength: 253}
          minItems: 1
          maxItems: 20
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        allowedPlacements:
          type: array
          items: {type: string}
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
    SubscriptionEntry:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string, maxLength: 2048}
        secret: {type: string, description: 'What signs its messages: `whsec_` and the base64 of 24 to 64 bytes. Needed for a new subscription.'}
        enabled: {type: boolean}
        eventTypes:
          type: array
          items: {type: string}
          minItems: 1
          maxItems: 50
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        headers:
          description: 'The value `[redacted]` keeps the stored one.'
          type: object
          maxProperties: 20
          additionalProperties: {type: string, maxLength: 4096}
    Applied:
      type: object
      required: [environment, dryRun, changes, notes]
      properties:
        environment: {type: string}
        dryRun: {type: boolean}
        changes: {type: array, items: {$ref: '#/components/schemas/ConfigurationChange'}}
        notes: {type: array, items: {type: string}, description: 'What is not listed, or is disabled, and stays so.'}
    ConfigurationChange:
      description: '`before` is null for a new thing, and `after` for a deleted one.'
      type: object
      required: [kind, name, before, after, hidden]
      properties:
        kind: {type: string, description: '`secret`, `action`, `limit`, `policy` or `subscription`.'}
        name: {type: string, description: For a subscription this is its URL.}
        before: {$ref: '#/components/schemas/OptionalDocument'}
        after: {$ref: '#/components/schemas/OptionalDocument'}
        hidden: {type: array, items: {type: string}, description: The fields that change and whose values are never shown.}

    SecretPut:
      type: object
      example: {value: re_YOUR_KEY, allowedHosts: [api.resend.com]}
      description: A field that is left out keeps what is stored.
      additionalProperties: false
      required: [value]
      properties:
        value: {type: string, minLength: 1, maxLength: 8192, description: It may not begin or end with white space.}
        description: {type: string, maxLength: 500}
        allowedHosts:
          description: Required for a new secret, and never null. `.example.com` covers subdomains only.
          type: array
          items: {type: string, maxLength: 253}
          minItems: 1
          maxItems: 20
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        allowedPlacements:
          description: Any of `header`, `url` and `body`. Null, empty, or left out of a new secret, it is `header` alone.
          type: array
          nullable: true
          items: {type: string}
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
    Secret:
      type: object
      required: [id, name, description, allowedHosts, allowedPlacements, kind, connection, integrationId, health, external, lastUsedAt, createdAt, updatedAt]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string, nullable: true}
        allowedHosts: {type: array, items: {type: string}}
        allowedPlacements: {type: array, items: {type: string}}
        kind: {type: string, example: static}
        connection: {$ref: '#/components/schemas/OptionalDocument'}
        integrationId: {type: string, nullable: true}
        health: {$ref: '#/components/schemas/OptionalDocument'}
        external: {$ref: '#/components/schemas/OptionalDocument'}
        lastUsedAt: {type: string, format: date-time, nullable: true, description: To within a minute.}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}

    Adapter:
      description: Null for a declared action.
      type: object
      nullable: true
      additionalProperties: false
      required: [type, config, credentialSecret]
      properties:
        type: {type: string, example: resend.email_send}
        config: {$ref: '#/components/schemas/Document'}
        credentialSecret: {type: string, pattern: '^[A-Z0-9_]{1,100}$'}
    ActionEdit:
      type: object
      example: {name: send-email, requiresApproval: true, adapter: {type: resend.email_send, credentialSecret: RESEND_KEY, config: {domain: mail.example.com}}}
      additionalProperties: false
      properties:
        name: {type: string, pattern: '^[A-Za-z0-9_-]{1,100}$'}
        description: {type: string, maxLength: 1000, description: An empty one removes it.}
        adapter: {$ref: '#/components/schemas/Adapter'}
        requiresApproval: {type: boolean, description: False for a new action.}
        approvalExpiresInSeconds: {type: integer, minimum: 1, maximum: 2592000, description: 86400 for a new action.}
        holdSeconds: {type: integer, minimum: 0, maximum: 86400, description: 'How long a send waits, and can be cancelled, once nothing else holds it up.'}
        enabled: {type: boolean, description: True for a new action.}
        method: {type: string, example: POST, description: 'GET, POST, PUT, PATCH or DELETE. This and the fields below declare a request, and do not go with `adapter`.'}
        urlTemplate: {type: string, example: 'https://api.example.com/tickets/{{input.id}}/notes'}
        headers: {$ref: '#/components/schemas/Document'}
        bodyTemplate: {$ref: '#/components/schemas/AnyValue'}
        inputSchema: {$ref: '#/components/schemas/Document'}
        impact: {$ref: '#/components/schemas/OptionalDocument'}
        verify: {$ref: '#/components/schemas/OptionalDocument'}
        governed: {type: boolean, description: Every action is governed. False removes `impact` and `verify`.}
    Definition:
      description: How an action sends and is reviewed. An adapter fixes `method`, `urlTemplate` and `inputSchema`.
      type: object
      required: [adapter, requiresApproval, approvalExpiresInSeconds, holdSeconds, method, urlTemplate, headers, bodyTemplate, inputSchema, secrets, governed, readOnly, impact, verify]
      properties:
        adapter: {$ref: '#/components/schemas/Adapter'}
        requiresApproval: {type: boolean}
        approvalExpiresInSeconds: {type: integer}
        holdSeconds: {type: integer}
        method: {type: string}
        urlTemplate: {type: string}
        headers: {type: object, additionalProperties: {type: string}}
        bodyTemplate: {$ref: '#/components/schemas/AnyValue'}
        inputSchema: {$ref: '#/components/schemas/Document'}
        secrets: {type: array, items: {type: string}}
        governed: {type: boolean}
        readOnly: {type: boolean, description: 'It changes nothing, so it needs no operation key.'}
        impact: {$ref: '#/components/schemas/OptionalDocument'}
        verify: {$ref: '#/components/schemas/OptionalDocument'}
    Action:
      allOf:
        - $ref: '#/components/schemas/Definition'
        - type: object
          required: [id, name, description, enabled, currentVersionId, environmentId, createdAt, updatedAt]
          properties:
            id: {type: string}
            name: {type: string}
            description: {type: string, nullable: true}
            enabled: {type: boolean}
            currentVersionId: {type: string}
            environmentId: {type: string, format: uuid}
            createdAt: {type: string, format: date-time}
            updatedAt: {type: string, format: date-time}
    ActionVersion:
      allOf:
        - $ref: '#/components/schemas/Definition'
        - type: object
          required: [id, version, current, createdAt]
          properties:
            id: {type: string}
            version: {type: integer}
            current: {type: boolean}
            createdAt: {type: string, format: date-time}

    ImportRequest:
      type: object
      additionalProperties: false
      required: [spec]
      properties:
        spec:
          description: An OpenAPI 3 document, as an object or as a string of JSON or YAML.
          x-go-type: jsontext.Value
          x-go-type-import: {path: github.com/go-json-experiment/json/jsontext}
        baseUrl: {type: string, description: In place of the document's first server.}
        auth: {$ref: '#/components/schemas/ImportAuth'}
        requiresApproval: {type: boolean, description: 'For every operation. By default a write requires approval, and a GET does not.'}
        governed: {type: boolean, description: 'If false, a write does not count as one of `resource_mutations`.'}
        dryRun: {type: boolean}
        only: {type: array, items: {type: string}, description: 'Each an operationId, or as in `POST /v1/refunds`.'}
        operations: {type: object, additionalProperties: {$ref: '#/components/schemas/ImportChoice'}, description: By the same keys as `only`.}
    ImportAuth:
      type: object
      additionalProperties: false
      required: [headerName, secretName]
      properties:
        headerName: {type: string}
        secretName: {type: string}
        valueTemplate: {type: string, example: 'Bearer {{secret}}'}
    ImportChoice:
      type: object
      additionalProperties: false
      properties:
        requiresApproval: {type: boolean}
        impact: {$ref: '#/components/schemas/OptionalDocument'}
    Imported:
      type: object
      required: [created, skipped, dryRun, suggestedAllowedHosts]
      properties:
        created: {type: array, items: {$ref: '#/components/schemas/ImportedOperation'}}
        skipped: {type: array, items: {$ref: '#/components/schemas/SkippedOperation'}}
        dryRun: {type: boolean}
        suggestedAllowedHosts: {type: array, items: {type: string}}
    ImportedOperation:
      description: A dry run leaves out `action`.
      type: object
      required: [name, method, path, urlTemplate, warnings, governed, impact, requiresApproval, customized, proposedVerify]
      properties:
        name: {type: string}
        method: {type: string}
        path: {type: string}
        urlTemplate: {type: string}
        warnings: {type: array, items: {type: string}}
        governed: {type: boolean}
        impact: {$ref: '#/components/schemas/OptionalDocument'}
        requiresApproval: {type: boolean}
        customized: {type: boolean}
        proposedVerify: {$ref: '#/components/schemas/OptionalDocument'}
        action: {$ref: '#/components/schemas/Action'}
    SkippedOperation:
      type: object
      required: [method, path, reason]
      properties:
        method: {type: string}
        path: {type: string}
        reason: {type: string}

    PreviewRequest:
      type: object
      additionalProperties: false
      properties:
        input: {$ref: '#/components/schemas/Document'}
        ttlSeconds: {type: integer, minimum: 60, maximum: 604800, description: 3600 by default.}
        runId: {type: string, description: Accepted and not kept.}
    PreviewRefresh:
      type: object
      additionalProperties: false
      properties:
        ttlSeconds: {type: integer, minimum: 60, maximum: 604800, description: 3600 by default.}
    Preview:
      type: object
      nullable: true
      required: [id, action, adapter, environment, target, request, impact, blocks, preconditions, capabilities, allowances, evidenceObservedAt,
                 expiresAt, expired, requestDigest, bindingDigest, supersedes, effectId, endUserId, createdAt]
      properties:
        id: {type: string}
        action: {$ref: '#/components/schemas/PreviewAction'}
        adapter: {$ref: '#/components/schemas/EffectAdapter'}
        environment: {$ref: '#/components/schemas/PreviewEnvironment'}
        target: {$ref: '#/components/schemas/Target'}
        request: {$ref: '#/components/schemas/Document'}
        impact: {type: array, items: {$ref: '#/components/schemas/Quantity'}}
        blocks: {type: array, items: {$ref: '#/components/schemas/Block'}}
        preconditions: {type: array, items: {$ref: '#/components/schemas/Document'}, description: Always empty.}
        capabilities: {$ref: '#/components/schemas/Capabilities'}
        allowances: {type: array, items: {$ref: '#/components/schemas/Allowance'}}
        evidenceObservedAt: {type: string, format: date-time}
        expiresAt: {type: string, format: date-time}
        expired: {type: boolean}
        requestDigest: {type: string}
        bindingDigest: {type: string, description: Also that of the effect which uses it.}
        supersedes: {type: string, nullable: true}
        effectId: {type: string, nullable: true, description: The effect that has used it.}
        endUserId: {type: string, nullable: true}
        createdAt: {type: string, format: date-time}
    PreviewAction:
      type: object
      required: [id, name, versionId]
      properties:
        id: {type: string}
        name: {type: string}
        versionId: {type: string}
    PreviewEnvironment:
      type: object
      required: [id, name, kind]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        kind: {type: string}
    Block:
      type: object
      required: [type, title]
      properties:
        type: {type: string, enum: [fields, impact, limitations]}
        title: {type: string}
        fields: {type: array, items: {$ref: '#/components/schemas/Fact'}}
        quantities: {type: array, items: {$ref: '#/components/schemas/Quantity'}}
        items: {type: array, items: {$ref: '#/components/schemas/Limitation'}}
    Fact:
      type: object
      required: [label, value]
      properties:
        label: {type: string}
        value: {type: string}
    Limitation:
      type: object
      required: [kind, text]
      properties:
        kind: {type: string}
        text: {type: string}
    Allowance:
      description: How one limit stood. If one cannot count the request, the only entry has `blocked`, `reason` and `message` instead.
      type: object
      required: [sufficient]
      properties:
        sufficient: {type: boolean}
        limitId: {type: string}
        name: {type: string}
        dimension: {type: string}
        currency: {type: string, nullable: true}
        unit: {type: string}
        period: {type: string}
        subject: {type: string, nullable: true}
        limit: {type: integer, format: int64}
        consumed: {type: integer, format: int64}
        reserved: {type: integer, format: int64}
        unknownExposure: {type: integer, format: int64}
        available: {type: integer, format: int64}
        requested: {type: integer, format: int64}
        blocked: {type: boolean}
        reason: {type: string}
        message: {type: string}

    InvokeRequest:
      type: object
      example: {operationKey: "hello:ann", input: {from: support@mail.example.com, to: [ann@example.com], subject: Hello, text: It works.}}
      additionalProperties: false
      properties:
        input: {$ref: '#/components/schemas/Document'}
        operationKey:
          description: Names the effect, which happens at most once in the environment. Any printable text.
          type: string
          minLength: 1
          maxLength: 200
        context: {$ref: '#/components/schemas/OptionalDocument'}
        retryOf:
          description: A failed or refused invocation that was never in doubt. With its operation key, this starts a new attempt.
          type: string
        previewId: {type: string, description: An unused preview of this very request.}
        dependsOn:
          description: Outcomes that other effects must have, now and again as this is sent.
          type: array
          maxItems: 10
          items:
            type: object
            additionalProperties: false
            required: [effect, outcome]
            properties:
              effect: {type: string}
              outcome: {$ref: '#/components/schemas/Ruling'}
        compensates: {type: string, description: An effect that succeeded. It is only a link.}
        runId: {type: string, description: Accepted and not kept.}
        parentSpanId: {type: string, description: Accepted and not kept.}
    InvocationStatus: {type: string, enum: [pending_approval, running, succeeded, failed, unknown, denied, expired]}
    Stage: {type: string, enum: [awaiting_approval, ready, dispatching, reconciling, settled, rejected]}
    Outcome: {type: string, enum: [not_dispatched, pending, succeeded, failed, unknown]}
    Grade: {type: string, enum: [pending, confirmed, acknowledged, unknown, failed, refused, denied]}
    Invocation:
      type: object
      required: [id, actionName, actionVersionId, operationKey, status, grade, delivery, guidance, pendingApproval, responseStatus, body, error,
                 durationMs, approvalId, decision, edit, effectId, retryOf, retriedBy, resolution, endUserId, createdAt, completedAt]
      properties:
        id: {type: string}
        actionName: {type: string}
        actionVersionId: {type: string}
        operationKey: {type: string}
        status: {$ref: '#/components/schemas/InvocationStatus'}
        grade: {$ref: '#/components/schemas/Grade'}
        delivery: {$ref: '#/components/schemas/Delivery'}
        guidance: {type: string, description: 'One sentence for the model, on what happened and what to do.'}
        pendingApproval: {type: boolean}
        responseStatus: {type: integer, nullable: true}
        body: {type: string, nullable: true, description: 'The provider''s answer, with the secret redacted, cut at 64 KiB.'}
        error: {type: string, nullable: true}
        durationMs: {type: integer, format: int64, nullable: true}
        approvalId: {type: string, nullable: true}
        decision: {$ref: '#/components/schemas/Decision'}
        edit: {$ref: '#/components/schemas/Edit'}
        effectId: {type: string}
        retryOf: {type: string, nullable: true}
        retriedBy: {type: string, nullable: true}
        resolution: {$ref: '#/components/schemas/Resolution'}
        endUserId: {type: string, nullable: true}
        createdAt: {type: string, format: date-time}
        completedAt: {type: string, format: date-time, nullable: true}
    Delivery:
      description: |
        What became of an accepted email, or null until the provider says. It only moves on, in this order:
        `queued`, `sent`, `delivery_delayed`, `delivered`, `canceled`, `suppressed`, `failed`, `bounced`, `complained`.
      type: string
      nullable: true
    Ruling: {type: string, enum: [succeeded, failed]}
    Resolution:
      description: What an operator said. It stays on record if the provider's evidence overrides it.
      type: object
      nullable: true
      required: [outcome, evidence, externalReference, resolvedBy, resolvedAt]
      properties:
        outcome: {$ref: '#/components/schemas/Ruling'}
        evidence: {type: string}
        externalReference: {type: string, nullable: true}
        resolvedBy: {$ref: '#/components/schemas/Actor'}
        resolvedAt: {type: string, format: date-time}
    InvocationResolve:
      type: object
      additionalProperties: false
      required: [outcome, evidence]
      properties:
        outcome: {$ref: '#/components/schemas/Ruling'}
        evidence: {type: string, minLength: 10, maxLength: 2000}
        externalReference: {type: string, nullable: true, minLength: 1, maxLength: 200}
    EffectResolve:
      type: object
      additionalProperties: false
      required: [outcome, reason]
      properties:
        outcome: {$ref: '#/components/schemas/Ruling'}
        reason: {type: string, minLength: 10, maxLength: 2000}
        externalReference: {type: string, nullable: true, minLength: 1, maxLength: 200}
        partialEffect: {type: string, enum: [none], description: A provider takes a write whole or not at all.}
        actualImpact:
          description: If given, it must equal the effect's `impact`.
          type: array
          maxItems: 10
          items:
            type: object
            additionalProperties: false
            required: [dimension, amount]
            properties:
              dimension: {type: string}
              currency: {type: string}
              amount: {type: integer, format: int64}
              bound: {type: string}
    Note:
      type: object
      additionalProperties: false
      required: [note]
      properties:
        note: {type: string, minLength: 3, maxLength: 2000}
    Decision:
      type: object
      nullable: true
      required: [source, code, effect, explanation, policy, decidedAt]
      properties:
        source: {type: string, enum: [human, policy, system]}
        code: {type: string, enum: [HUMAN_APPROVED, HUMAN_DENIED, POLICY_APPROVED, POLICY_DENIED, APPROVAL_EXPIRED]}
        effect: {type: string, enum: [approved, denied, expired]}
        explanation: {type: string}
        policy: {$ref: '#/components/schemas/PolicyRef'}
        decidedAt: {type: string, format: date-time}
    PolicyRef:
      type: object
      nullable: true
      required: [id, name, version]
      properties:
        id: {type: string}
        name: {type: string}
        version: {type: integer}
    Edit:
      description: The whole input as it was asked for, and as approvers left it. The editor is the latest.
      type: object
      nullable: true
      required: [from, to, editedBy, editedAt]
      properties:
        from: {$ref: '#/components/schemas/Document'}
        to: {$ref: '#/components/schemas/Document'}
        editedBy: {$ref: '#/components/schemas/Actor'}
        editedAt: {type: string, format: date-time}

    Effect:
      type: object
      required: [id, invocationId, operationKey, environmentId, action, adapter, stage, outcome, partialEffect, grade, delivery, guidance, verification,
                 providerReference, target, impact, previewId, approvalId, bindingDigest, dependsOn, compensates, rejectionReason,
                 unresolvedExposure, reconciliation, endUserId, createdAt, firstDispatchedAt, outcomeAt, updatedAt]
      properties:
        id: {type: string}
        invocationId: {type: string}
        operationKey: {type: string}
        environmentId: {type: string, format: uuid}
        action: {$ref: '#/components/schemas/EffectAction'}
        adapter: {$ref: '#/components/schemas/EffectAdapter'}
        stage: {$ref: '#/components/schemas/Stage'}
        outcome: {$ref: '#/components/schemas/Outcome'}
        partialEffect: {type: string, example: none}
        grade: {$ref: '#/components/schemas/Grade'}
        delivery: {$ref: '#/components/schemas/Delivery'}
        guidance: {type: string}
        verification: {$ref: '#/components/schemas/Verification'}
        providerReference: {type: string, nullable: true}
        target: {$ref: '#/components/schemas/Target'}
        impact: {type: array, items: {$ref: '#/components/schemas/Quantity'}}
        previewId: {type: string, nullable: true}
        approvalId: {type: string, nullable: true}
        bindingDigest: {type: string, description: The salted digest that stands for the request in the journal.}
        dependsOn: {type: array, items: {$ref: '#/components/schemas/Dependency'}}
        compensates: {type: string, nullable: true}
        rejectionReason: {type: string, nullable: true, example: impact_limit_exceeded}
        unresolvedExposure: {type: boolean}
        reconciliation: {$ref: '#/components/schemas/Reconciliation'}
        endUserId: {type: string, nullable: true}
        createdAt: {type: string, format: date-time}
        firstDispatchedAt: {type: string, format: date-time, nullable: true}
        outcomeAt: {type: string, format: date-time, nullable: true}
        updatedAt: {type: string, format: date-time}
    EffectDetail:
      allOf:
        - $ref: '#/components/schemas/Effect'
        - type: object
          required: [request, context, preview, review, attempts, evidence, reservations, capabilities]
          properties:
            request: {$ref: '#/components/schemas/Document'}
            context: {$ref: '#/components/schemas/OptionalDocument'}
            preview: {$ref: '#/components/schemas/Preview'}
            review: {type: array, items: {$ref: '#/components/schemas/Fact'}, description: 'What the action adds to the input, with secrets masked.'}
            attempts: {type: array, items: {$ref: '#/components/schemas/Attempt'}}
            evidence: {type: array, items: {$ref: '#/components/schemas/Evidence'}}
            reservations: {type: array, items: {$ref: '#/components/schemas/Reservation'}}
            capabilities: {$ref: '#/components/schemas/Capabilities'}
    Verification: {type: string, enum: [not_dispatched, unverified, provider, manual]}
    Dependency:
      type: object
      required: [effectId, outcome]
      properties:
        effectId: {type: string}
        outcome: {$ref: '#/components/schemas/Ruling'}
    EffectAction:
      type: object
      required: [name, versionId]
      properties:
        name: {type: string}
        versionId: {type: string}
    EffectAdapter:
      type: object
      required: [type, version]
      properties:
        type: {type: string}
        version: {type: string}
    Target:
      type: object
      required: [account, resourceType, resourceId, resourceKey, display]
      properties:
        account: {type: string}
        resourceType: {type: string}
        resourceId: {type: string}
        resourceKey: {type: string}
        display: {type: object, additionalProperties: {type: string}}
    Quantity:
      type: object
      required: [dimension, amount, bound]
      properties:
        dimension: {type: string}
        currency: {type: string}
        amount: {type: integer, format: int64}
        bound: {type: string, enum: [exact, upper_bound]}
    Reconciliation:
      description: The lookups so far. `exhausted` says that it is not confirmed, and that only a reconcile will look again.
      type: object
      required: [attempts, nextAt, exhausted]
      properties:
        attempts: {type: integer}
        nextAt: {type: string, format: date-time, nullable: true}
        exhausted: {type: boolean}
    Attempt:
      type: object
      required: [number, kind, status, observedOutcome, error, startedAt, finishedAt]
      properties:
        number: {type: integer}
        kind: {type: string, enum: [dispatch, replay, lost_in_restore]}
        status: {type: string, enum: [started, completed, abandoned]}
        observedOutcome: {type: string, nullable: true}
        error: {type: string, nullable: true}
        startedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time, nullable: true}
    Evidence:
      type: object
      required: [id, source, observedAt, impliedOutcome, providerIds, summary, details, actor, recordedAt]
      properties:
        id: {type: string, format: uuid}
        source: {type: string, enum: [system, provider_response, provider_lookup, provider_webhook, operator_note, manual_resolution]}
        observedAt: {type: string, format: date-time}
        impliedOutcome: {type: string, nullable: true}
        providerIds: {type: object, additionalProperties: {type: string}}
        summary: {type: string}
        details: {type: object}
        actor: {$ref: '#/components/schemas/Actor'}
        recordedAt: {type: string, format: date-time}
    Reservation:
      description: The capacity that the effect took from one limit.
      type: object
      required: [limitId, name, dimension, currency, period, subject, amount, state, exposure, settled, released, createdAt, finishedAt]
      properties:
        limitId: {type: string}
        name: {type: string}
        dimension: {type: string}
        currency: {type: string, nullable: true}
        period: {type: string, example: 'day:2027-01-31'}
        subject: {type: string, nullable: true}
        amount: {type: integer, format: int64}
        state: {type: string, enum: [reserved, settled, released]}
        exposure: {type: string, nullable: true, description: '`dispatching`, `pending` or `unknown`, while it is reserved.'}
        settled: {type: integer, format: int64}
        released: {type: integer, format: int64}
        createdAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time, nullable: true}
    Capabilities:
      type: object
      required: [idempotency, outcomeLookup, conditionalMutation, asynchronousCompletion, compensation, sameKeyReplay, reversible, unsupported, impactDimensions]
      properties:
        idempotency: {$ref: '#/components/schemas/Capability'}
        outcomeLookup: {$ref: '#/components/schemas/Capability'}
        conditionalMutation: {$ref: '#/components/schemas/Capability'}
        asynchronousCompletion: {$ref: '#/components/schemas/Capability'}
        compensation: {$ref: '#/components/schemas/Capability'}
        sameKeyReplay: {$ref: '#/components/schemas/Capability'}
        reversible: {$ref: '#/components/schemas/Capability'}
        unsupported: {type: array, items: {type: string}}
        impactDimensions: {type: array, items: {type: string}}
    Capability:
      type: object
      required: [supported, description]
      properties:
        supported: {type: boolean}
        description: {type: string}
        retentionSeconds: {type: integer}
        windowSeconds: {type: integer}

    ApprovalStatus: {type: string, enum: [pending, approved, denied, expired]}
    OriginFilter: {type: string, enum: [human, system, automated, policy, assistant, unknown]}
    Ballot:
      description: With `input`, an approval first replaces the whole request, and earlier votes lapse.
      type: object
      additionalProperties: false
      properties:
        note: {type: string, maxLength: 1000}
        requestDigest:
          description: The digest that the decider was shown; 409 if it is not this request's. Approving needs it once someone else has edited.
          type: string
        input: {$ref: '#/components/schemas/Document'}
    Question:
      type: object
      additionalProperties: false
      required: [title]
      properties:
        title: {type: string, minLength: 1, maxLength: 200}
        description: {type: string, maxLength: 2000}
        payload: {$ref: '#/components/schemas/Document'}
        expiresInSeconds: {type: integer, minimum: 60, maximum: 2592000, default: 86400}
        runId: {type: string, description: Accepted and not kept.}
        parentSpanId: {type: string, description: Accepted and not kept.}
    Denial:
      description: The latest denial, by a person, of just this request, from a day before it was asked.
      type: object
      nullable: true
      required: [approvalId, note, decidedAt]
      properties:
        approvalId: {type: string}
        note: {type: string, nullable: true}
        decidedAt: {type: string, format: date-time}
    Approval:
      type: object
      required: [id, kind, status, title, description, payload, context, requestDigest, requestedBy, votes, decisionNote, decidedBy, decisionOrigin,
                 requiredApprovals, approvedCount, matchedPolicyId, matchedPolicyVersion, policyExplanation, endUserId, decider,
                 approvers, edit, deniedBefore, expiresAt, decidedAt, createdAt]
      properties:
        id: {type: string}
        kind: {type: string, description: '`action`, or `custom` for a free-standing one.'}
        status: {$ref: '#/components/schemas/ApprovalStatus'}
        title: {type: string}
        description: {type: string, nullable: true}
        payload: {$ref: '#/components/schemas/Document'}
        context: {$ref: '#/components/schemas/OptionalDocument'}
        requestDigest: {type: string, description: 'A SHA-256 of the request, which binds it to what is sent. An edit changes it.'}
        requestedBy: {$ref: '#/components/schemas/Actor'}
        votes: {type: array, items: {$ref: '#/components/schemas/Vote'}}
        decisionNote: {type: string, nullable: true}
        decidedBy: {nullable: true, allOf: [{$ref: '#/components/schemas/Actor'}], x-go-type: Actor}
        decisionOrigin: {type: string, nullable: true, description: '`human`, `policy`, or `system` at expiry.'}
        requiredApprovals: {type: integer}
        approvedCount: {type: integer}
        approvers: {type: array, items: {type: string}, description: 'The people whom its policy names, if any.'}
        edit: {$ref: '#/components/schemas/Edit'}
        deniedBefore: {$ref: '#/components/schemas/Denial'}
        matchedPolicyId: {type: string, nullable: true}
        matchedPolicyVersion: {type: integer, nullable: true}
        policyExplanation: {type: string, nullable: true}
        endUserId: {type: string, nullable: true}
        decider: {type: string, example: team}
        expiresAt: {type: string, format: date-time}
        decidedAt: {type: string, format: date-time, nullable: true}
        createdAt: {type: string, format: date-time}
    Vote:
      type: object
      required: [decision, decidedBy, note, selfApproved, decidedAt]
      properties:
        decision: {type: string, enum: [approve, deny]}
        decidedBy: {$ref: '#/components/schemas/Actor'}
        note: {type: string, nullable: true}
        selfApproved: {type: boolean, description: Always false.}
        decidedAt: {type: string, format: date-time}
    Decided:
      type: object
      description: A free-standing approval has no `invocation`.
      required: [approval, selfApproved]
      properties:
        approval: {$ref: '#/components/schemas/Approval'}
        selfApproved: {type: boolean, description: Always false.}
        invocation: {$ref: '#/components/schemas/Invocation'}

    MatchKind: {type: string, enum: [any, action, custom]}
    PolicyEffect: {type: string, enum: [require_approval, auto_approve, auto_deny]}
    PolicyEdit:
      type: object
      example: {name: Review every email, matchKind: action, matchActionName: send-email}
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 80}
        matchKind: {$ref: '#/components/schemas/MatchKind'}
        matchActionName:
          description: It must exist. The policy follows a rename.
          type: string
          nullable: true
          x-go-type: strictjson.Clearable[string]
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        matchAgentId:
          description: The name or the id of the key that asks.
          type: string
          nullable: true
          x-go-type: strictjson.Clearable[string]
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        matchUserId:
          description: The address of the owner of the key that asks.
          type: string
          nullable: true
          x-go-type: strictjson.Clearable[string]
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        matchTags:
          description: All must be in a free-standing request's `payload.tags`.
          type: array
          nullable: true
          items: {type: string}
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        minAmount:
          description: The least money of an action, in minor units, or `payload.amount` of a free-standing request.
          type: number
          nullable: true
          x-go-type: strictjson.Clearable[float64]
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        conditions: {$ref: '#/components/schemas/OptionalDocument'}
        condition:
          description: CEL of up to 2,000 characters that gives true or false.
          type: string
          nullable: true
          x-go-type: strictjson.Clearable[string]
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        effect: {$ref: '#/components/schemas/PolicyEffect'}
        requiredApprovals: {type: integer, minimum: 1, maximum: 20}
        approvers:
          description: The addresses of the only people who may decide.
          type: array
          nullable: true
          items: {type: string}
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        priority: {type: integer, minimum: 0, maximum: 10000, description: The lowest is tried first. 100 for a new policy.}
        enabled: {type: boolean}
        acknowledgeBroadScope: {type: boolean, description: Needed to deny actions without naming one.}
        changeNote: {type: string, maxLength: 1000}
        decidedBy: {type: string, enum: [team], description: anlyond has no end users.}
    PolicyMatch:
      type: object
      required: [kind, actionName, agentId, userId, tags, minAmount, conditions, condition]
      properties:
        kind: {$ref: '#/components/schemas/MatchKind'}
        actionName: {type: string, nullable: true}
        agentId: {type: string, nullable: true}
        userId: {type: string, nullable: true}
        tags: {type: array, nullable: true, items: {type: string}}
        minAmount: {type: number, format: double, nullable: true}
        conditions: {$ref: '#/components/schemas/OptionalDocument'}
        condition: {type: string, nullable: true}
    Policy:
      type: object
      required: [id, environmentId, name, priority, enabled, scope, needsScopeReview, match, effect, requiredApprovals, approvers, decidedBy,
                 version, scopeReviewedAt, managedBy, createdAt, updatedAt]
      properties:
        id: {type: string}
        environmentId: {type: string, format: uuid}
        name: {type: string}
        priority: {type: integer}
        enabled: {type: boolean}
        scope: {type: string, description: '`specific_action`, `all_actions`, `custom_requests` or `all_requests`.'}
        needsScopeReview: {type: boolean, description: Always false.}
        match: {$ref: '#/components/schemas/PolicyMatch'}
        effect: {$ref: '#/components/schemas/PolicyEffect'}
        requiredApprovals: {type: integer}
        approvers: {type: array, items: {type: string}}
        decidedBy: {type: string, example: team}
        version: {type: integer}
        scopeReviewedAt: {type: string, format: date-time, nullable: true}
        managedBy: {$ref: '#/components/schemas/OptionalDocument'}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    PolicyVersion:
      type: object
      required: [policyId, version, operation, snapshot, contentHash, actor, changeNote, createdAt]
      properties:
        policyId: {type: string}
        version: {type: integer}
        operation: {type: string, description: '`created`, `updated` or `deleted`.'}
        snapshot: {$ref: '#/components/schemas/Policy'}
        contentHash: {type: string}
        actor: {$ref: '#/components/schemas/Actor'}
        changeNote: {type: string, nullable: true}
        createdAt: {type: string, format: date-time}
    VersionPagination:
      type: object
      required: [limit, nextBefore, earliestVersion, latestVersion]
      properties:
        limit: {type: integer}
        nextBefore: {type: integer, nullable: true}
        earliestVersion: {type: integer}
        latestVersion: {type: integer}
    Trial:
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind: {type: string, enum: [action, custom]}
        actionName: {type: string}
        agentId: {type: string, description: The name or the id of a key.}
        userId: {type: string, description: The address of its owner.}
        payload: {$ref: '#/components/schemas/Document'}
    Verdict:
      description: With no match, it reads as one approval, whatever the action itself requires.
      type: object
      required: [matched, effect, requiredApprovals, approvers, matchedPolicyId, matchedPolicyVersion, matchedPolicyName, matchedActionName, explanation]
      properties:
        matched: {type: boolean}
        effect: {$ref: '#/components/schemas/PolicyEffect'}
        requiredApprovals: {type: integer}
        approvers: {type: array, items: {type: string}}
        matchedPolicyId: {type: string, nullable: true}
        matchedPolicyVersion: {type: integer, nullable: true}
        matchedPolicyName: {type: string, nullable: true}
        matchedActionName: {type: string, nullable: true}
        decidedBy: {type: string}
        explanation: {type: string}
    Evaluation:
      type: object
      required: [evaluation, environmentId, decision, limitations]
      properties:
        evaluation: {type: string, example: policy_only}
        environmentId: {type: string, format: uuid}
        decision: {$ref: '#/components/schemas/Verdict'}
        limitations: {type: array, items: {type: string}}

    Period: {type: string, enum: [hour, day, week, month, total]}
    LimitCreate:
      type: object
      additionalProperties: false
      required: [name, dimension, period, amount]
      properties:
        name: {type: string, minLength: 1, maxLength: 120}
        dimension: {type: string, pattern: '^[a-z][a-z0-9_]{0,31}$', example: emails}
        period: {$ref: '#/components/schemas/Period'}
        amount: {type: integer, minimum: 0, maximum: 9007199254740991, x-go-type: '*int64'}
        timezone: {type: string, default: UTC, description: An IANA name.}
        per: {type: string, nullable: true, description: '`recipient` or `resource`, each of which then gets the whole amount.'}
        currency: {type: string, pattern: '^[a-z]{3}$', description: For the dimension `money` only.}
        unit: {type: string, description: 'The currency for `money`, and otherwise the dimension.'}
        actionName: {type: string, nullable: true, description: It need not exist yet. The limit follows a rename.}
        resourcePrefix: {type: string, nullable: true, minLength: 1, maxLength: 500}
        scope: {type: string, enum: [environment]}
    LimitUpdate:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 120}
        amount: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991}
    Limit:
      type: object
      required: [id, name, dimension, currency, unit, scope, period, timezone, per, limit, currentPeriod, subject,
                 consumed, reserved, unknownExposure, available, archived, createdAt, updatedAt]
      properties:
        id: {type: string}
        name: {type: string}
        dimension: {type: string}
        currency: {type: string, nullable: true}
        unit: {type: string}
        scope: {$ref: '#/components/schemas/LimitScope'}
        period: {$ref: '#/components/schemas/Period'}
        timezone: {type: string}
        per: {type: string, nullable: true}
        limit: {type: integer, format: int64}
        currentPeriod: {type: string, example: 'day:2027-01-31'}
        subject: {type: string, nullable: true, description: 'With `per`, whose use is shown: the one asked for, or the one that has used most.'}
        consumed: {type: integer, format: int64}
        reserved: {type: integer, format: int64, description: Held by sends in flight or in doubt.}
        unknownExposure: {type: integer, format: int64, description: The part of `reserved` that is in doubt.}
        available: {type: integer, format: int64}
        archived: {type: boolean}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    LimitScope:
      type: object
      required: [kind, environmentId, actionName, resourcePrefix]
      properties:
        kind: {type: string, example: environment}
        environmentId: {type: string, format: uuid}
        actionName: {type: string, nullable: true}
        resourcePrefix: {type: string, nullable: true}

    Event:
      type: object
      required: [id, topic, type, data, status, subscriptionCount, createdAt]
      properties:
        id: {type: string}
        topic: {type: string}
        type: {type: string, example: action.succeeded}
        data: {type: object}
        status: {type: string, enum: [received, fanned_out, no_subscribers]}
        subscriptionCount: {type: integer}
        createdAt: {type: string, format: date-time}
    EventDetail:
      allOf:
        - $ref: '#/components/schemas/Event'
        - type: object
          required: [deliveries]
          properties:
            deliveries: {type: array, items: {$ref: '#/components/schemas/Message'}}
    Message:
      description: One event on its way to one subscription.
      type: object
      required: [messageId, subscriptionId, url, status, attempts, responseStatus, errorMessage, scheduledFor, deliveredAt, failedAt]
      properties:
        messageId: {type: string}
        subscriptionId: {type: string}
        url: {type: string}
        status: {type: string, enum: [pending, delivered, failed]}
        attempts: {type: integer}
        responseStatus: {type: integer, nullable: true}
        errorMessage: {type: string, nullable: true}
        scheduledFor: {type: string, format: date-time, nullable: true}
        deliveredAt: {type: string, format: date-time, nullable: true}
        failedAt: {type: string, format: date-time, nullable: true}
    DeadLetter:
      allOf:
        - $ref: '#/components/schemas/Message'
        - type: object
          required: [method, headers, body, maxRetries, responseBody, callbackUrl, failureCallbackUrl, createdAt, updatedAt]
          properties:
            method: {type: string}
            headers: {type: object, additionalProperties: {type: string}}
            body: {type: string}
            maxRetries: {type: integer}
            responseBody: {type: string, nullable: true, description: Cut at 1 KiB.}
            callbackUrl: {type: string, nullable: true}
            failureCallbackUrl: {type: string, nullable: true}
            createdAt: {type: string, format: date-time}
            updatedAt: {type: string, format: date-time}
    DeadLetterStats:
      type: object
      required: [totalFailed, oldestFailure, newestFailure]
      properties:
        totalFailed: {type: integer}
        oldestFailure: {type: string, format: date-time, nullable: true}
        newestFailure: {type: string, format: date-time, nullable: true}
    Handled:
      type: object
      required: [message]
      properties:
        message: {type: string}
        messageId: {type: string}
        retriedCount: {type: integer}
        deletedCount: {type: integer}
        remaining: {type: integer}
    Topic:
      type: object
      required: [id, name, description, isReserved, createdAt, updatedAt]
      properties:
        id: {type: string}
        name: {type: string}
        description: {type: string}
        isReserved: {type: boolean}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    SubscriptionEdit:
      type: object
      additionalProperties: false
      properties:
        url: {type: string, maxLength: 2048, example: 'https://example.com/hooks/anlyond'}
        eventTypes:
          description: 'Each is `*`, a type, or a prefix such as `action.*`. `["*"]` for a new subscription.'
          type: array
          items: {type: string}
          minItems: 1
          maxItems: 50
          x-go-type: strictjson.Strings
          x-go-type-import: {path: anlyond/internal/strictjson}
          x-go-type-skip-optional-pointer: true
        enabled: {type: boolean, description: True for a new subscription.}
        headers:
          description: 'Replaces them all. A credential must be written as `{{secret:NAME}}`.'
          type: object
          maxProperties: 20
          additionalProperties: {type: string, maxLength: 4096}
        generateSecret: {type: boolean, description: Accepted and not needed. Every subscription has its own secret.}
    Subscription:
      type: object
      required: [id, url, eventTypes, enabled, hasCustomSecret, headers, createdAt, updatedAt]
      properties:
        id: {type: string}
        url: {type: string}
        eventTypes: {type: array, items: {type: string}}
        enabled: {type: boolean}
        hasCustomSecret: {type: boolean, description: Always true.}
        headers: {type: object, additionalProperties: {type: string}, description: Plain values are redacted.}
        secret: {type: string, description: Only in the answer that creates it.}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    SigningSecret:
      type: object
      required: [id, secret]
      properties:
        id: {type: string}
        secret: {type: string}

    # The envelopes of successful answers.
    IdentityAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Identity'}
    EnvironmentAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Environment'}
    SecretAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Secret'}
    ActionAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Action'}
    ImportAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Imported'}
    PreviewAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Preview'}
    InvocationAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Invocation'}
    ApprovalAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Approval'}
    PolicyAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Policy'}
    PolicyList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Policy'}}
    PolicyVersionAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/PolicyVersion'}
    PolicyVersionPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/PolicyVersion'}}
        pagination: {$ref: '#/components/schemas/VersionPagination'}
    EvaluationAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Evaluation'}
    LimitAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Limit'}
    EffectAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/EffectDetail'}
    DecisionAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Decided'}
    EventAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/EventDetail'}
    TopicAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Topic'}
    SubscriptionAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Subscription'}
    SigningSecretAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/SigningSecret'}
    DeadLetterAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/DeadLetter'}
    DeadLetterStatsAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/DeadLetterStats'}
    HandledAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Handled'}
    Deleted:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Deletion'}
    SecretList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Secret'}}
    ActionList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Action'}}
    ActionVersionList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/ActionVersion'}}
    LimitList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Limit'}}
    ConfigurationAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Configuration'}
    AppliedAnswer:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {$ref: '#/components/schemas/Applied'}
    TopicList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Topic'}}
    SubscriptionList:
      type: object
      required: [success, data]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Subscription'}}
    InvocationPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Invocation'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
    EffectPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Effect'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
    ApprovalPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Approval'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
    EventPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/Event'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
    DeadLetterPage:
      type: object
      required: [success, data, pagination]
      properties:
        success: {type: boolean}
        data: {type: array, items: {$ref: '#/components/schemas/DeadLetter'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
