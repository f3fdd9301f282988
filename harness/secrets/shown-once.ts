/**
 * An app shows a new API key or recovery code once, and stores only its hash, so no row ever gives the key away. A word
 * on a page is taken for one when a row holds its digest. A salted hash proves nothing, so a word that looks generated
 * and that no row holds is hidden too, once the app has stored a hash or where the page calls it a key.
 */
import { createHash } from "node:crypto";
import { looksRandom } from "./names.ts";

const WORD = /(?<![\w+=~@.-])[\w+=~-]+(?:[./|][\w+=~-]+)*(?![\w@+=~-]|\.[\w.-]*@)/g;
const HASH = /^(?:(?:\\x|\w+[:$])?[\da-f]{32,128}|\$[\w-]+\$\S{20,}|(?:pbkdf2|scrypt|argon2)\S{20,}|[\w+/-]{43}=?)$/i;
const HASH_COLUMN = /hash|digest/i;
const GROUPED_CODE =
  /^(?=.*\d)(?=.*[a-z])[a-z\d]{4,6}(?:-[a-z\d]{4,6})+$|^(?=(?:.*?(?:[a-z]\d|\d[a-z])){2})[a-z\d]{8,15}$/i;
const LABEL = /\b(?:keys?|tokens?|secrets?|passwords?|(?:recovery|backup) codes?)\b/i;
const LABEL_REACH = 80;
const ALGORITHMS = ["sha256", "sha512", "sha1", "md5"];
const MIN_LENGTH = 6;
const MAX_LENGTH = 300;
const MAX_REMEMBERED = 100_000;

export class ShownOnce {
  readonly #stored = new Set<string>();
  readonly #digests = new Set<string>();
  #hasStoredKey = false;
  /** Nearly every journey stores a password's hash, so that counts only for the page that comes next. */
  #hasJustStoredPassword = false;

  learnCell(table: string, column: string, value: string): void {
    if (value.length < MIN_LENGTH || value.length > MAX_LENGTH || this.#stored.has(value)) return;
    if (this.#stored.size >= MAX_REMEMBERED) this.#stored.clear();
    this.#stored.add(value);
    if (!HASH.test(value) && !(HASH_COLUMN.test(column) && looksRandom(value))) return;
    if (this.#digests.size < MAX_REMEMBERED)
      this.#digests.add(value.replace(/^(?:\\x|\w+[:$])|=+$/g, "").toLowerCase());
    if (/passw|session/i.test(`${table} ${column}`)) this.#hasJustStoredPassword = true;
    else this.#hasStoredKey = true;
  }

  /** The keys in what a page or an answer showed. */
  keysIn(text: string): string[] {
    const followsHash = this.#hasStoredKey || this.#hasJustStoredPassword;
    this.#hasJustStoredPassword = false;
    return [...text.matchAll(WORD)].flatMap(({ 0: word, index }) => {
      if (word.length < MIN_LENGTH || word.length > MAX_LENGTH || this.#stored.has(word)) return [];
      // A key may start with a public part, which the app stores as it is.
      const parts = word.split(/[./|]/);
      if ([word, ...parts, word.replace(/^.*_/, "")].some((part) => this.#isHashed(part))) return [word];
      const isLabelled = LABEL.test(text.slice(Math.max(0, index - LABEL_REACH), index));
      if (this.#hasStoredKey && GROUPED_CODE.test(word)) return [word];
      if (!followsHash && !isLabelled) return [];
      const unstored = parts.filter((part) => !this.#stored.has(part));
      return (unstored.length === parts.length ? [word] : unstored).filter(looksRandom);
    });
  }

  #isHashed(word: string): boolean {
    if (this.#digests.size === 0 || word.length < MIN_LENGTH) return false;
    return ALGORITHMS.some((algorithm) => {
      const digest = createHash(algorithm).update(word).digest();
      const spellings = [digest.toString("hex"), digest.toString("base64"), digest.toString("base64url")];
      return spellings.some((spelling) => this.#digests.has(spelling.replace(/=+$/, "").toLowerCase()));
    });
  }
}
