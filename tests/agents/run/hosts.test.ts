import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { panelVerdict } from "../../../harness/agents/run/gates/panel.ts";
import { answerSchema, choiceOf, finalJsonObject } from "../../../harness/agents/run/hosts/answer.ts";
import { PACK, scenario } from "./scenario.ts";

test.each([
  [
    "claude",
    `echo "{\\"total_cost_usd\\": 0.25, \\"structured_output\\": $ANSWER}"`,
    /--json-schema.*Edit,Write,Bash/,
    /--tools Read,Glob,Grep .*--setting-sources user --strict-mcp-config/,
  ],
  [
    "codex",
    'echo "$ANSWER"',
    /^exec --sandbox workspace-write -c sandbox_workspace_write.network_access=true .*--output-schema/,
    /--sandbox read-only -c project_doc_max_bytes=0 -c features.hooks=false --ephemeral/,
  ],
  [
    "copilot",
    `printf 'Done.\\n\`\`\`json\\n%s\\n\`\`\`\\n' "$ANSWER"`,
    /^-p You are the builder.*--allow-tool=write/s,
    /--deny-tool=write --deny-tool=shell --no-custom-instructions/,
  ],
])("a stand-in for %s is found, and only its builder may write", async (name, print, builderFlags, criticFlags) => {
  const s = scenario();
  s.install(name, `#!/bin/sh\nprintf '%s' "$*" > $NOTES/$GAUNTLET_ROLE.flags\nANSWER=$($NOTES/host)\n${print}\n`);
  const run = await s.gauntlet(["run"]);
  expect(run.exitCode, run.all).toBe(0);
  expect(s.note("builder.flags")).toMatch(builderFlags);
  expect(s.note("critic.flags")).toMatch(criticFlags);
  expect(s.read(".gauntlet/progress.html").includes("$0.75")).toBe(name === "claude");
});

test("a missing host, a missing pack, or a cost bound that cannot be kept is a usage error", async () => {
  const s = scenario({ pack: { execution: { maximum_cost_usd: 5 } } });
  const refusal = (text: string) => ({ exitCode: 64, stderr: expect.stringContaining(text) });
  expect(await s.gauntlet(["run"])).toMatchObject(refusal("No coding agent is on PATH"));
  expect(await s.gauntlet(["run", "--host", "command"])).toMatchObject(refusal("--host-command PATH"));
  expect(await s.run("--manifest", "absent.yaml")).toMatchObject(refusal("gauntlet compile"));
  s.install("codex", "#!/bin/sh\n");
  expect(await s.gauntlet(["run"])).toMatchObject(refusal("does not report"));
});

test("compile retries on validation errors, and keeps only the pack and its scripts", async () => {
  const pack = stringify({
    ...PACK,
    "acceptance-tests": { tests: [{ id: "answer", command: ["sh", ".gauntlet/own.sh"] }] },
  });
  const compiler = `mkdir -p .gauntlet; touch stray; cp check.sh .gauntlet/own.sh; echo '${pack}' > .gauntlet/manifest.yaml
    [ $N = 1 ] && echo 'objectiv: x' >> .gauntlet/manifest.yaml`;
  const s = scenario({ pack: null, roles: { compiler } });
  const compile = () => s.gauntlet(["compile", "make it", "42", ...s.host]);
  expect((await compile()).exitCode).toBe(0);
  expect(s.note("compiler.2.prompt")).toMatch(/make it 42[\s\S]*manifest.yaml:\d+: objectiv is not a known key/);
  expect(s.git("status", "--porcelain", "-uall")).toBe("?? .gauntlet/manifest.yaml\n?? .gauntlet/own.sh");
  expect((await compile()).exitCode).toBe(64);
  expect((await s.run()).exitCode).toBe(0);
});

test("the last JSON object is found behind any prose, and no text makes the search throw", () => {
  const answers = fc.record(
    {
      summary: fc.string(),
      nested: fc.array(fc.record({ id: fc.string() }, { noNullPrototype: true }), { maxLength: 3 }),
    },
    { noNullPrototype: true },
  );
  const property = fc.property(
    fc.string({ unit: "binary" }),
    answers,
    fc.constantFrom(0, 2),
    fc.constantFrom("\n", " "),
    (prose, answer, indent, gap) => {
      finalJsonObject(prose);
      expect(finalJsonObject(`${prose}${gap}${JSON.stringify(answer, null, indent)}\n`)).toEqual(answer);
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([
  ["A", "A"],
  ["B: it is clearer", "B"],
  ["tie", "tie"],
  ["A is worse", undefined],
])("a judge whose summary is %j chose %s", (summary, choice) => {
  expect(choiceOf(answerSchema.parse({ verdict: "pass", summary, evidence: [] }))).toBe(choice);
});

test("no panel that always picks one letter approves", () => {
  const sides = fc.constantFrom("A" as const, "B" as const);
  const property = fc.property(fc.array(sides, { minLength: 2, maxLength: 15 }), sides, (seats, choice) => {
    const votes = seats.map((candidateWas) => ({ candidateWas, choice, summary: "" }));
    expect(panelVerdict(votes, 0.51)).toBe("INCONCLUSIVE");
  });
  fc.assert(property, { seed: 1 });
});
