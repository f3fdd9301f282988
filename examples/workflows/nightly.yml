# Sweeps a develop server every night, and commits what it found. Copy it to .github/workflows/.
name: Gauntlet

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

# One sweep holds the database at a time, and one that is cancelled has to be restored.
concurrency:
  group: gauntlet
  cancel-in-progress: false

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci

      - name: Sweep
        id: sweep
        timeout-minutes: 45
        env:
          DEVELOP_URL: ${{ vars.DEVELOP_URL }}
          DEVELOP_DATABASE_URL: ${{ secrets.DEVELOP_DATABASE_URL }}
        # A cancelled job signals only the step's own process, so the sweep takes the shell's place.
        run: exec node_modules/.bin/gauntlet sweep --target develop --budget 30m --fail-on new

      - name: Finish the clean-up of a sweep that was cut short
        if: always() && contains(fromJSON('["failure", "cancelled"]'), steps.sweep.outcome)
        env:
          DEVELOP_URL: ${{ vars.DEVELOP_URL }}
          DEVELOP_DATABASE_URL: ${{ secrets.DEVELOP_DATABASE_URL }}
        run: exec node_modules/.bin/gauntlet restore --target develop

      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gauntlet-reports
          path: reports/

      - name: Commit AUDIT.md and the repros
        if: ${{ !cancelled() && hashFiles('AUDIT.md') != '' }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add AUDIT.md
          if [ -d repros ]; then git add repros; fi
          if git diff --cached --quiet; then exit 0; fi
          git commit --message "Record the nightly sweep"
          git pull --rebase --autostash
          git push
