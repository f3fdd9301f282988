/** The check, as it is written, can give no verdict. The message says why, and what to change. */
export class Unverifiable extends Error {}
