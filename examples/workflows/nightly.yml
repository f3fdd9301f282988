# Every night, plays the journeys on a develop server, runs the trials on a private copy of its database, and commits
# what both found. Copy it to .github/workflows/. It needs the targets `develop` and `copy` in the config.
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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci

      - name: Sweep the live server
        id: sweep
        timeout-minutes: 20
        env:
          DEVELOP_URL: ${{ vars.DEVELOP_URL }}
          DEVELOP_DATABASE_URL: ${{ secrets.DEVELOP_DATABASE_URL }}
        # A cancelled job signals only the step's own process, so the sweep takes the shell's place.
        run: exec node_modules/.bin/gauntlet sweep --target develop --budget 10m --fail-on new

      - name: Finish the clean-up of a sweep that was cut short
        if: always() && contains(fromJSON('["failure", "cancelled"]'), steps.sweep.outcome)
        env:
          DEVELOP_URL: ${{ vars.DEVELOP_URL }}
          DEVELOP_DATABASE_URL: ${{ secrets.DEVELOP_DATABASE_URL }}
        run: exec node_modules/.bin/gauntlet restore --target develop

      - name: Install Postgres for the copy
        id: postgres
        if: ${{ !cancelled() }}
        env:
          POSTGRES_VERSION: 17 # The develop server's, or a later one.
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install --yes "postgresql-$POSTGRES_VERSION"

      # It runs whatever the first sweep found, and adds to the same AUDIT.md.
      - name: Sweep a copy
        if: ${{ !cancelled() && steps.postgres.outcome == 'success' }}
        timeout-minutes: 55
        env:
          DEVELOP_DATABASE_URL: ${{ secrets.DEVELOP_DATABASE_URL }}
        run: exec node_modules/.bin/gauntlet sweep --target copy --budget 30m --fail-on new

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
