# Run it with: gauntlet replay F-003

format: 1
id: F-003
fingerprint: 4ee6aa4038
kind: mismatch
claim: '"late fees" agrees with a shadow, row for row.'
reality: 1 of 1 row differs in late_fee_cents
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: late fees
recipe:
  how: journey
