# Only objective, execution-dag and acceptance-tests are required. Commands are lists of arguments, with no shell.
format: 1
execution:
  maximum_parallel_builders: 2 # 1 to 8
  maximum_repairs: 3
  maximum_turns: 200
  maximum_minutes: 480
  preflight: [{ id: node, command: [node, --version] }]
objective:
  outcome: Orders can be exported as CSV
  context: Finance imports the file once a month.
  constraints: [No new dependencies]
execution-dag:
  slices:
    - id: export
      description: Write the exporter.
      builder: { scope: [src/export] } # files, folders or globs
      acceptance_tests: [header]
    - id: help
      depends_on: [export]
      builder: { scope: [src/cli.js] }
      acceptance_tests: [help]
acceptance-tests:
  protect: [samples] # no builder may change these
  tests: # a test passes on exit 0, if every assertion under `expect` also holds
    - { id: header, command: [sh, .gauntlet/header.sh] }
    - { id: help, command: [node, src/cli.js, --help], expect: { stdout_contains: export } }
uncertainties:
  - { id: separator, question: Which separator does finance use?, critical: true, slices: [export] }
experiments:
  - id: read-sample
    resolves: separator
    slices: [export]
    command: [head, -1, samples/orders.csv]
    hypotheses: # exactly one must fit, or the experiment is INCONCLUSIVE
      - { id: comma, when: { stdout_contains: "," }, guidance: Separate with commas. }
      - { id: semicolon, when: { stdout_contains: ";" }, decision: block }
semantic-mappings: # exact, proxy, unavailable or unknown
  - { source: invoice date, target: orders.paid_at, status: proxy }
critic-protocol:
  instructions: Look for fields that hold the separator.
  qualitative: # blind A/B judging, for what no command can score
    judges: 3
    agreement: 0.66
    criteria:
      - id: clarity
        slices: [help]
        question: Which help text is clearer?
        command: [node, src/cli.js, --help]
        reference: samples/help.txt
stop-policy:
  on_blocked: continue # or stop
  allow_proxies: true
final-verification:
  clean_room: true
  runs: 2
  setup: [[npm, run, build]]
