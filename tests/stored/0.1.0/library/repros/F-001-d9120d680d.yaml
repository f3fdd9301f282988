# Run it with: gauntlet replay F-001

format: 1
id: F-001
fingerprint: d9120d680d
kind: crash
claim: POST /borrow answers without a server error.
reality: "It answered 500: Sorry."
journey: visit
target: local
seed: 7
step: Borrow
station: null
check: null
recipe:
  how: journey
