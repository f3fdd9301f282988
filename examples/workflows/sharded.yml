# Splits the nightly sweep over four machines, each with a throwaway database. Copy it to .github/workflows/.
name: Gauntlet, sharded

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: gauntlet
  cancel-in-progress: false

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci

      # The merge judges the shards, and fails if one left no result.
      - name: Sweep
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        continue-on-error: true
        # A cancelled job signals only the step's own process, so the sweep takes the shell's place.
        run: exec node_modules/.bin/gauntlet sweep --depth all --budget 45m --shard "$SHARD" --seed "$GITHUB_RUN_NUMBER"

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: reports/shards/
          overwrite: true

  merge:
    needs: shard
    # It runs when a shard has failed, too, and then it fails.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci

      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: reports/shards
      - run: exec node_modules/.bin/gauntlet merge --fail-on new

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gauntlet-reports
          path: reports/
          overwrite: true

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
