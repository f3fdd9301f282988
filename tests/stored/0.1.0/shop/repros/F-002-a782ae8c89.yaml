# Run it with: gauntlet replay F-002

format: 1
id: F-002
fingerprint: a782ae8c89
kind: race
claim: Two requests at once leave what one, or two in a row, would leave.
reality: 'Two actors sent POST /api/basket/products/:id at once, for the last of products.stock, held at the write to
  orders: "stock is never negative" broke: 1 of 6 rows breaks the rule, and they left order_lines (2 inserted), orders
  (2 inserted), products (1 updated), which no serial order does: products.stock is -4, not 0.'
journey: checkout
target: local
seed: 7
step: Add four bags of coffee
station: stock
check: stock is never negative
recipe:
  how: trial
  trial: rivals
  route: POST /api/basket/products/:id
  body: '{"quantity":"4"}'
  lastOf: products.stock
