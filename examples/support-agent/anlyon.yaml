# The operator's half: a credential, an action and a cap. Set them with `anlyond apply`.
secrets:
  - name: TICKETS_RESEND_KEY
    value: {env: RESEND_API_KEY}
    allowedHosts: [api.resend.com]

actions:
  - name: reply-to-ticket
    description: Answer a customer's ticket by email.
    requiresApproval: true
    adapter:
      type: resend.email_send
      credentialSecret: TICKETS_RESEND_KEY
      config:
        domain: mail.example.com
        fromAddresses: [help@mail.example.com]

limits:
  - name: ticket replies a day
    actionName: reply-to-ticket
    dimension: emails
    amount: 50
    period: day
