# anlyond plan, and then anlyond apply.
secrets:
  - name: RESEND_KEY
    value: {env: RESEND_API_KEY}
    allowedHosts: [api.resend.com]

actions:
  - name: send-email
    description: Email a customer from the support address.
    requiresApproval: true
    adapter:
      type: resend.email_send
      credentialSecret: RESEND_KEY
      config:
        domain: mail.example.com
        fromAddresses: [support@mail.example.com]

limits:
  - name: emails a day
    actionName: send-email
    dimension: emails
    amount: 200
    period: day

policies:
  - name: Our own people
    matchKind: action
    matchActionName: send-email
    condition: recipients.all(r, r.endsWith("@staff.example.com"))
    effect: auto_approve
