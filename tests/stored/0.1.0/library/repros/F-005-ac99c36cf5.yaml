# Run it with: gauntlet replay F-005

format: 1
id: F-005
fingerprint: ac99c36cf5
kind: duplicate
claim: A repeat of this step adds nothing.
reality: "Sent POST /borrow again, as after a lost answer: the two left books (1 updated), loans (2 inserted), where one
  leaves books (1 updated), loans (1 inserted)."
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: null
recipe:
  how: trial
  trial: retry
  route: POST /borrow
  body: days=3
