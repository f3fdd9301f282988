# Run it with: gauntlet replay F-001

format: 1
id: F-001
fingerprint: eed8395c72
kind: duplicate
claim: A repeat of this step adds nothing.
reality: 'The provider payments acted, and its answer was lost: "one charge per order" broke: 1 of 1 row breaks the
  rule, and it accepted POST /v1/charges under 2 receipts, where one request takes 1.'
journey: checkout
target: local
seed: 7
step: Pay
station: payments
check: one charge per order
recipe:
  how: trial
  trial: provider-fault
  route: POST /api/orders/:id/pay
  body: "{}"
