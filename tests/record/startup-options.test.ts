import fc from "fast-check";
import { expect, test } from "vitest";
import { withOptions } from "../../harness/record/sql/startup-options.ts";

function startup(parameters: Record<string, string>) {
  const body = Buffer.from(`${Object.entries(parameters).flat().join("\0")}\0\0`);
  const message = Buffer.concat([Buffer.from([0, 0, 0, 0, 0, 3, 0, 0]), body]);
  message.writeInt32BE(message.length);
  return message;
}

test("options are added after the client's own, and every other byte of its startup message is kept", () => {
  const value = fc.oneof(fc.constantFrom("", "options", "naïve 名"), fc.string());
  const parameters = fc.record({ user: value, options: value, application_name: value }, { requiredKeys: ["user"] });
  const property = fc.property(parameters, (given) => {
    const options = given.options === undefined ? "-c a.b=1" : `${given.options} -c a.b=1`;
    expect(withOptions(startup(given), "-c a.b=1")).toEqual(startup({ ...given, options }));
  });
  fc.assert(property, { seed: 1 });
});
