# Run it with: gauntlet replay F-006

format: 1
id: F-006
fingerprint: a76449fd8e
kind: race
claim: Two requests at once leave what one, or two in a row, would leave.
reality: 'Sent POST /borrow twice at once, held at the write to books: "copies are on the shelf or lent" broke: 1 of 1
  row breaks the rule, and they left books (1 updated), loans (2 inserted), which no serial order does: books.on_shelf
  is 899, not 898.'
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: copies are on the shelf or lent
recipe:
  how: trial
  trial: race
  route: POST /borrow
  body: days=3
