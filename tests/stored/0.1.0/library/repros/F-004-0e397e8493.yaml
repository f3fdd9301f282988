# Run it with: gauntlet replay F-004

format: 1
id: F-004
fingerprint: 0e397e8493
kind: hidden-error
claim: The app's statements succeed, or the user is told that they failed.
reality: 'Postgres answered "column "last_loan_at" of relation "readers" does not exist" (42703), and no request failed.
  The statement: update readers set last_loan_at = now()'
journey: visit
target: local
seed: 7
step: Borrow
station: lending
check: late fees
process: app
recipe:
  how: journey
