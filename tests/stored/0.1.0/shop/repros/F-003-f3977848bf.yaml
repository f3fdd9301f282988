# Run it with: gauntlet replay F-003

format: 1
id: F-003
fingerprint: f3977848bf
kind: duplicate
claim: A repeat of this step adds nothing.
reality: 'Sent POST /api/orders/:id/returns/:id again, as after a lost answer: "refund amounts" broke: 1 of 2 rows is
  extra, and the two left products (1 updated), refunds (2 inserted), where one leaves products (1 updated), refunds (1
  inserted).'
journey: checkout
target: local
seed: 7
step: Return the coffee
station: refunds
check: refund amounts
recipe:
  how: trial
  trial: retry
  route: POST /api/orders/:id/returns/:id
  body: "{}"
