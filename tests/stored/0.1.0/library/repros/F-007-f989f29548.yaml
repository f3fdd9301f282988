# Run it with: gauntlet replay F-007

format: 1
id: F-007
fingerprint: f989f29548
kind: torn-write
claim: A failure half-way leaves the data consistent.
reality: 'Made write 2 (to loans) fail: "copies are on the shelf or lent" broke: 1 of 1 row breaks the rule'
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: copies are on the shelf or lent
recipe:
  how: trial
  trial: broken-handoff
  route: POST /borrow
  body: days=3
