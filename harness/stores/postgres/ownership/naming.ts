/**
 * What names say about a row. References alone cannot tell the sender of a message from its recipient. No name makes
 * a row the run's own unless that row also points at one of the run's.
 */

function words(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/_(id|uuid|name|email)$/, "");
}

const AUTHOR = /((^|_)(author|sender|poster|creator|doer|buyer|follower|reviewer|inviter)|^from|[dn]_by)(_user)?$/;
const ADDRESSEE =
  /(^|_)(assignee|recipient|receiver|to|target|followee|followed|following|invitee|referrer|seller|payee)(_user)?$/;
const PERSON = /^(user|username|owner|member|customer|actor)$/;
const DELIVERY = /notif|inbox|alert|digest|feed_?(item|entr)|(^|[._])(feeds?|e?mails?)$/i;

/** The column names whoever wrote the row. */
export function namesAuthor(column: string): boolean {
  return AUTHOR.test(words(column));
}

/** The column names somebody to whom the row was done. */
export function namesAddressee(column: string): boolean {
  return ADDRESSEE.test(words(column));
}

export function holdsAddress(column: string): boolean {
  return /mail/i.test(column);
}

export function namesPerson(column: string): boolean {
  return namesAuthor(column) || PERSON.test(words(column));
}

/** Its rows are delivered to a person, mostly because of something that another person did. */
export function holdsDeliveries(table: string): boolean {
  return DELIVERY.test(table);
}

const QUEUE = /(^|[._])(outbox|(job|task|work|mail|email)_?queue)$/i;
const WORK = /job|task|queue/i;
const WORK_COLUMN = /attempt|retr(y|ies)|failures|payload|^args$|handler|^(run|locked|available|processed)_?(at|by)$/i;

/** The table is a queue for workers. A name alone would also fit a job board or a to-do list. */
export function holdsJobs({ name, columns }: { name: string; columns: { name: string }[] }): boolean {
  return QUEUE.test(name) || (WORK.test(name) && columns.some((column) => WORK_COLUMN.test(column.name)));
}

export function holdsId(column: string): boolean {
  return /(_id|[a-z]Id)$/.test(column);
}

/** The names of the tables that a column such as `category_id` may point at. */
export function likelyParents(column: string): string[] {
  if (!holdsId(column)) return [];
  const noun = words(column);
  return [noun, `${noun}s`, `${noun}es`, noun.replace(/y$/, "ies")];
}
