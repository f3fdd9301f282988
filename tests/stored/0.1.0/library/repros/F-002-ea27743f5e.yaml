# Run it with: gauntlet replay F-002

format: 1
id: F-002
fingerprint: ea27743f5e
kind: mismatch
claim: '"fees" agrees with a shadow, row for row.'
reality: "1 of 2 rows differs in fee_cents. A crowd met it after this step, with actor 4: borrow(26)."
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: fees
recipe:
  how: crowd
  station: lending
  moves:
    - { actor: 4, action: borrow, input: 26 }
