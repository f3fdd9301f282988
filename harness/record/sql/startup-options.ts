const HEADER_BYTES = 8;

/** The startup message with more server options, after any that the client gave. */
export function withOptions(startup: Buffer, options: string): Buffer {
  // Latin-1 keeps every byte, whatever the client's encoding is. Each string ends in a zero, and so does the list.
  const fields = startup.toString("latin1", HEADER_BYTES).split("\0").slice(0, -2);
  const place = fields.findIndex((field, index) => index % 2 === 0 && field === "options");
  if (place === -1) fields.push("options", options);
  else fields[place + 1] += ` ${options}`;
  const message = Buffer.concat([startup.subarray(0, HEADER_BYTES), Buffer.from(`${fields.join("\0")}\0\0`, "latin1")]);
  message.writeInt32BE(message.length);
  return message;
}
